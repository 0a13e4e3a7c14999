"""A wiki's pages with their tables: from /wiki/, or from api.php where there is no such route."""

import asyncio
import json
import re

from pydantic import BaseModel
from selectolax.lexbor import LexborHTMLParser

from echo_core.messages import Count
from echo_firewall.search.article import wikipedia_text
from echo_firewall.search.mediawiki import Api, Refused, View
from echo_firewall.search.passages import Page

_REVISION = re.compile(r'"wgRevisionId": ?([1-9]\d{0,14})\b')
_NAME = re.compile(r'"wgPageName": ?("(?:[^"\\\x00-\x1f]|\\["\\/]|\\u[0-9a-fA-F]{4}){1,300}")')
"""A view names the page that it shows, which for a redirect is not the one in its address."""
_CONTENT = ("#mw-content-text .mw-parser-output", "#mw-content-text", ".mw-parser-output")
"""In this order, since badges above an article are parser output too."""


class _Parsed(BaseModel):
    title: str
    text: str
    revid: Count | None = None


class _ParseReply(BaseModel):
    parse: _Parsed


class _Revision(BaseModel):
    revid: Count


class _Entry(BaseModel):
    missing: bool = False
    revisions: list[_Revision] = []


class _Site(BaseModel):
    mainpage: str = "Main Page"
    articlepath: str = ""


class _Facts(BaseModel):
    pages: list[_Entry] = []
    general: _Site = _Site()


class _FactsReply(BaseModel):
    query: _Facts = _Facts()


class Pages:
    def __init__(self, api: Api, *, wikimedia: bool) -> None:
        self._api = api
        self._has_views: bool | None = None
        """None until the wiki has shown whether it serves /wiki/."""
        if wikimedia or not api.address.path.endswith("/w/api.php"):
            self._has_views = wikimedia

    async def fetch(self, title: str) -> Page | None:
        """None only for a page that the API says is gone, as happens while the index lags."""
        if self._has_views is not False:
            view = await self._api.view(title)
            if page := await self._read(view):
                self._has_views = True
                return page
            facts = await self._facts(title)
            if any(entry.missing for entry in facts.pages):
                return None
            if not await self._lacks_views(view, facts.general):
                message = (
                    f"{self._api.articles} gave no article for {title[:200]!r} "
                    f"(HTTP {view.status}). Try again later."
                )
                raise Refused("no_article", message, "retry")
        page = await self._parsed(title)
        if page and self._has_views is None:
            self._has_views = False
        return page

    async def _read(self, view: View) -> Page | None:
        text = await asyncio.to_thread(_article, view.html) if view.status == 200 else None
        if text is None:
            return None
        name = _NAME.search(view.html)
        title = json.loads(name[1]).replace("_", " ") if name else view.title
        if named := _REVISION.search(view.html):
            return self._cite(title, text, int(named[1]))
        entries = (await self._facts(title)).pages
        return self._cite(title, text, next((r.revid for e in entries for r in e.revisions), None))

    async def _lacks_views(self, view: View, site: _Site) -> bool:
        """One page's fault proves nothing, and neither does an error page in place of all."""
        declared = site.articlepath == f"{self._api.articles.path}$1"
        if self._has_views is None and (view.status == 404 or not declared):
            if not await self._read(await self._api.view(site.mainpage)):
                return not self._has_views
            self._has_views = True
        return self._has_views is False

    async def _parsed(self, title: str) -> Page | None:
        try:
            reply = await self._api.get(
                _ParseReply, action="parse", page=title, redirects="1", prop="text|revid"
            )
        except Refused as refusal:
            entries = (await self._facts(title)).pages if refusal.failed.cause == "missing" else []
            if any(entry.missing for entry in entries):
                return None
            raise
        text = await asyncio.to_thread(wikipedia_text, reply.parse.text)
        return self._cite(reply.parse.title, text, reply.parse.revid)

    async def _facts(self, title: str) -> _Facts:
        """Empty from a stand-in that knows only how to search and to parse."""
        asked = {"meta": "siteinfo", "prop": "revisions", "rvprop": "ids", "redirects": "1"}
        try:
            return (await self._api.get(_FactsReply, action="query", titles=title, **asked)).query
        except Refused as refusal:
            if refusal.failed.remedy == "retry" or self._has_views:
                raise
            return _Facts()

    def _cite(self, title: str, text: str, revision: int | None) -> Page:
        link = self._api.address.join("index.php")
        which = {"oldid": str(revision)} if revision else {"title": title}
        return Page(title, text, str(link.copy_with(params=which)), revision)


def _article(html: str) -> str | None:
    """A view's text, without the site around it."""
    content = next(filter(None, map(LexborHTMLParser(html).css_first, _CONTENT)), None)
    return wikipedia_text(content.html or "") if content else None
