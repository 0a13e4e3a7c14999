"""One search over all of a question's sources."""

import asyncio

from echo_core.errors import EchoError
from echo_core.firewall import Corpus, Found, Search, Sources
from echo_core.messages import Failed
from echo_firewall import corpus
from echo_firewall.ranking import Hit, choose


class Evidence:
    def __init__(self) -> None:
        # More threads than this would only take the interpreter from the event loop.
        self._cpu = asyncio.Semaphore(2)

    async def aclose(self) -> None:
        pass

    async def check(self, request: Sources) -> None:
        for source in request.sources:
            assert isinstance(source, Corpus)
            await asyncio.to_thread(corpus.check, source)

    async def search(self, request: Search) -> Found | Failed:
        hits: list[Hit] = []
        try:
            for source in dict.fromkeys(request.sources):
                assert isinstance(source, Corpus)
                async with self._cpu:
                    hits += await asyncio.to_thread(corpus.find, source, request.question)
        except EchoError as error:
            return Failed(cause="source_unavailable", message=str(error), remedy="stop")
        async with self._cpu:
            return Found(extracts=await asyncio.to_thread(choose, request.question, hits))
