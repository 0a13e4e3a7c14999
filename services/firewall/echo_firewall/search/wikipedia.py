"""Live Wikipedia: from a question to the pages that may answer it."""

import asyncio
import re
from collections import OrderedDict

from pydantic import BaseModel, JsonValue

from echo_firewall.search.mediawiki import Api, Refused
from echo_firewall.search.passages import Page
from echo_firewall.search.question import merge, queries
from echo_firewall.search.ranking import PAGES, Hit
from echo_firewall.search.wiki_pages import Pages
from echo_firewall.search.wiki_settings import Settings

CACHE_CHARS = 50_000_000
MAX_OPENING_WAIT_S = 300


class _Result(BaseModel, frozen=True):
    title: str
    timestamp: str = ""
    """Of the last edit: all that a search tells of a page's revision."""


class _Results(BaseModel):
    search: list[_Result]


class _SearchReply(BaseModel):
    query: _Results
    warnings: JsonValue = None


class Encyclopedia:
    def __init__(self, settings: Settings, cache_chars: int = CACHE_CHARS) -> None:
        self._api = Api(settings)
        self._pages = Pages(self._api, wikimedia=settings.wikimedia)
        self._relaxed = True
        self._searching = asyncio.Lock()
        self._cache: OrderedDict[_Result, Page] = OrderedDict()
        self._room = cache_chars

    async def aclose(self) -> None:
        await self._api.aclose()

    async def check(self) -> None:
        """A passing pause stops no run. The first search hands it on, where it can be shown."""
        try:
            await self._search("encyclopedia")
        except Refused as refusal:
            if not 0 < (refusal.failed.retry_after_s or 0) <= MAX_OPENING_WAIT_S:
                raise

    async def find(self, question: str) -> list[Hit]:
        # One question at a time, or a rate limit could cut every question short, again and again.
        async with self._searching:
            searched = [(query, await self._search(query)) for query in queries(question)]
        found = merge(searched)[:PAGES]
        if not found:
            return []
        # Every fetch is left to finish, so that a retry finds the others in the cache.
        fetches = (self._page(result) for result, _ in found)
        pages = await asyncio.gather(*fetches, return_exceptions=True)
        hits: dict[str, Hit] = {}
        for page, (_, query) in zip(pages, found, strict=True):
            if isinstance(page, BaseException):
                raise page
            if page:  # two titles may lead to one page
                hits.setdefault(page.title, Hit(page, query, len(hits)))
        if not hits:
            raise Refused("missing", "Wikipedia gave none of the pages that it found.", "skip")
        return list(hits.values())

    async def _search(self, query: str) -> list[_Result]:
        params = {"action": "query", "list": "search", "srsearch": query, "srlimit": str(PAGES)}
        profile = {"srqdprofile": "perfield_builder_relaxed"} if self._relaxed else {}
        try:
            reply = await self._api.get(_SearchReply, **params, **profile)
        except Refused as refusal:
            # The strict profile finds less, so only a refusal of the profile itself leads to it.
            if not profile or not re.search("badvalue|qdprofile", refusal.failed.message):
                raise
            reply = await self._api.get(_SearchReply, **params)
            self._relaxed = False
        if re.search("timed out|partial results", str(reply.warnings)):
            message = "Wikipedia's search ran out of time, and found only a part. Try again later."
            raise Refused("overloaded", message, "retry")
        return reply.query.search[:PAGES]

    async def _page(self, result: _Result) -> Page | None:
        if result in self._cache:
            self._cache.move_to_end(result)
            return self._cache[result]
        page = await self._pages.fetch(result.title)
        if page and result not in self._cache:
            self._cache[result] = page
            self._room -= len(page.text)
            while self._room < 0:
                self._room += len(self._cache.popitem(last=False)[1].text)
        return page
