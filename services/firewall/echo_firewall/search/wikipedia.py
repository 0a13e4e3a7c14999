"""Live Wikipedia: from a question to the pages that may answer it."""

import asyncio
from collections import OrderedDict

from pydantic import BaseModel, Field

from echo_core.messages import Count
from echo_firewall.search.article import plain_text
from echo_firewall.search.mediawiki import Api, Refused, Settings
from echo_firewall.search.passages import Page
from echo_firewall.search.question import merge, queries
from echo_firewall.search.ranking import PAGES, Hit

CACHE_CHARS = 50_000_000


class _Result(BaseModel, frozen=True):
    title: str
    timestamp: str = ""
    """Of the last edit: all that a search tells of a page's revision."""


class _Results(BaseModel):
    search: list[_Result]


class _SearchReply(BaseModel):
    query: _Results


class _Parsed(BaseModel):
    title: str
    text: str
    revid: Count | None = None


class _ParseReply(BaseModel):
    parse: _Parsed | None = None


class _Revision(BaseModel):
    revid: Count


class _Plain(BaseModel):
    title: str = ""
    extract: str | None = None
    revisions: list[_Revision] = []


class _Plains(BaseModel):
    pages: list[_Plain] = Field(min_length=1)


class _PlainReply(BaseModel):
    query: _Plains


class Encyclopedia:
    def __init__(self, settings: Settings, cache_chars: int = CACHE_CHARS) -> None:
        self._api = Api(settings)
        self._relaxed = True
        self._cache: OrderedDict[_Result, Page] = OrderedDict()
        self._room = cache_chars

    async def aclose(self) -> None:
        await self._api.aclose()

    async def check(self) -> None:
        await self._search("encyclopedia")

    async def find(self, question: str) -> list[Hit]:
        searched = [(query, await self._search(query)) for query in queries(question)]
        found = merge(searched)[:PAGES]
        if not found:
            return []
        # Every fetch is left to finish, so that a retry finds the others in the cache.
        fetches = (self._page(result) for result, _ in found)
        pages = await asyncio.gather(*fetches, return_exceptions=True)
        hits: list[Hit] = []
        for page, (_, query) in zip(pages, found, strict=True):
            if isinstance(page, BaseException):
                raise page
            if page:
                hits.append(Hit(page, query, len(hits)))
        if not hits:
            raise Refused("missing", "Wikipedia gave none of the pages that it found.", "skip")
        return hits

    async def _search(self, query: str) -> list[_Result]:
        params = {"action": "query", "list": "search", "srsearch": query, "srlimit": str(PAGES)}
        if self._relaxed:
            try:
                profile = "perfield_builder_relaxed"
                reply = await self._api.get(_SearchReply, srqdprofile=profile, **params)
                return reply.query.search[:PAGES]
            except Refused as refusal:
                if refusal.failed.remedy != "skip":
                    raise
        reply = await self._api.get(_SearchReply, **params)
        self._relaxed = False
        return reply.query.search[:PAGES]

    async def _page(self, result: _Result) -> Page | None:
        if result in self._cache:
            self._cache.move_to_end(result)
            return self._cache[result]
        page = await self._parsed(result.title) or await self._plain(result.title)
        if page and result not in self._cache:
            self._cache[result] = page
            self._room -= len(page.text)
            while self._room < 0:
                self._room += len(self._cache.popitem(last=False)[1].text)
        return page

    async def _parsed(self, title: str) -> Page | None:
        try:
            reply = await self._api.get(
                _ParseReply, action="parse", page=title, redirects="1", prop="text|revid"
            )
        except Refused as refusal:
            if refusal.failed.remedy == "retry":
                raise
            return None
        if reply.parse is None:
            return None
        text = await asyncio.to_thread(plain_text, reply.parse.text, wikipedia=True)
        return self._cite(reply.parse.title, text, reply.parse.revid)

    async def _plain(self, title: str) -> Page | None:
        reply = await self._api.get(
            _PlainReply,
            action="query",
            prop="extracts|revisions",
            rvprop="ids",
            redirects="1",
            titles=title,
        )
        page = reply.query.pages[0]
        if page.extract is None:
            return None
        # As HTML, since the plain text of an extract makes 106 of a million.
        text = await asyncio.to_thread(plain_text, page.extract, wikipedia=True)
        return self._cite(page.title, text, next((r.revid for r in page.revisions), None))

    def _cite(self, title: str, text: str, revision: int | None) -> Page:
        link = self._api.address.join("index.php")
        which = {"oldid": str(revision)} if revision else {"title": title}
        return Page(title, text, str(link.copy_with(params=which)), revision)
