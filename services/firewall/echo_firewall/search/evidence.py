"""One search over all of a question's sources."""

import asyncio

from echo_core.errors import EchoError
from echo_core.firewall import Corpus, Found, Search, Sources
from echo_core.messages import Failed
from echo_firewall.search import corpus
from echo_firewall.search.mediawiki import Refused
from echo_firewall.search.ranking import Hit, choose
from echo_firewall.search.wiki_settings import Settings
from echo_firewall.search.wikipedia import Encyclopedia


class Evidence:
    def __init__(self) -> None:
        self._encyclopedia: Encyclopedia | None = None
        # More threads than this would only take the interpreter from the event loop.
        self._cpu = asyncio.Semaphore(2)

    async def aclose(self) -> None:
        if self._encyclopedia:
            await self._encyclopedia.aclose()

    async def check(self, request: Sources) -> None:
        for source in request.sources:
            if isinstance(source, Corpus):
                await asyncio.to_thread(corpus.check, source)
            else:
                await self._wikipedia().check()

    async def search(self, request: Search) -> Found | Failed:
        """Fails if any source does: part of the evidence would pass for all of it."""
        hits: list[Hit] = []
        try:
            for source in dict.fromkeys(request.sources):
                if isinstance(source, Corpus):
                    async with self._cpu:
                        hits += await asyncio.to_thread(corpus.find, source, request.question)
                else:
                    hits += await self._wikipedia().find(request.question)
        except Refused as refusal:
            return refusal.failed
        except EchoError as error:
            return Failed(cause="not_ready", message=str(error), remedy="stop")
        async with self._cpu:
            return Found(extracts=await asyncio.to_thread(choose, request.question, hits))

    def _wikipedia(self) -> Encyclopedia:
        if self._encyclopedia is None:
            self._encyclopedia = Encyclopedia(Settings.from_environment())
        return self._encyclopedia
