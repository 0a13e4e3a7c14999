"""A MediaWiki API over given pages, for `fakes.server.serving`.

wiki = FakeWikipedia([{"title": "Paris", "text": "Paris is the capital of France."}])
with serving(wiki) as url:  # ECHO_WIKIPEDIA_URL is f"{url}/w/api.php"
    wiki.faults.append(Fault(status=429, retry_after="1"))
"""

import asyncio
import html
import re
import time
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse


@dataclass
class Fault:
    """Replaces the replies to the next `times` requests of a kind: search, parse or extracts."""

    kind: str | None = None
    times: float = 1
    status: int = 200
    code: str | None = None
    """An API error, which comes in HTTP 200."""
    retry_after: str | None = None
    body: str = "<html>Something went wrong</html>"
    endless: bool = False
    """Sends padding for ever."""


@dataclass
class Seen:
    kind: str
    params: dict
    user_agent: str
    at_s: float


class FakeWikipedia:
    """A page is a dict of title and text, and optionally html and revision."""

    def __init__(self, pages=(), *, relaxed=True, delay_s=0):
        self.pages = {}
        self.relaxed = relaxed
        self.delay_s = delay_s
        self.faults = []
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        for page in pages:
            self.put(page)

    def put(self, page):
        """Adds a page, or edits the one with its title."""
        self.pages[page["title"]] = {
            **page,
            "revision": page.get("revision") or 1000 + len(self.pages),
            "words": _words(f"{page['title']} {page['text']}"),
        }

    def seen(self, kind):
        return [request for request in self.requests if request.kind == kind]

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope)
        params = dict(request.query_params)
        kind = params.get("list") or ("parse" if params.get("action") == "parse" else "extracts")
        agent = request.headers.get("user-agent", "")
        self.requests.append(Seen(kind, params, agent, time.monotonic()))
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        await asyncio.sleep(self.delay_s)
        self._at_once -= 1
        await (self._fault(kind) or self._answer(kind, params))(scope, receive, send)

    def _fault(self, kind):
        fault = next((f for f in self.faults if f.times > 0 and f.kind in (None, kind)), None)
        if fault is None:
            return None
        fault.times -= 1
        if fault.endless:
            return StreamingResponse(_padding())
        response = _error(fault.code) if fault.code else Response(fault.body, fault.status)
        if fault.retry_after:
            response.headers["retry-after"] = fault.retry_after
        return response

    def _answer(self, kind, params):
        if (params.get("format"), params.get("formatversion")) != ("json", "2"):
            return Response("<html>MediaWiki API help</html>")
        if kind == "search":
            return self._search(params)
        title = params.get("page") or params.get("titles")
        page = self.pages.get(title)
        if kind == "parse":
            if page is None:
                return _error("missingtitle")
            lines = "".join(f"<p>{html.escape(line)}</p>" for line in page["text"].splitlines())
            text = f'<div class="mw-parser-output">{page.get("html", lines)}</div>'
            return JSONResponse(
                {"parse": {"title": title, "revid": page["revision"], "text": text}}
            )
        found = {"missing": True}
        if page:
            tagged = page.get("extract", f"<p>{html.escape(page['text'])}</p>")
            extract = re.sub("<.*?>", "", tagged) if "explaintext" in params else tagged
            found = {"extract": extract, "revisions": [{"revid": page["revision"]}]}
        return JSONResponse({"query": {"pages": [{"title": title, **found}]}})

    def _search(self, params):
        if len(params["srsearch"]) > 300:
            return _error("cirrussearch-query-too-long")
        if "srqdprofile" in params and not self.relaxed:
            return _error("badvalue")
        terms = _words(params["srsearch"])
        needed = len(terms)
        if "srqdprofile" in params and needed > 3:
            needed = needed - 1 if needed <= 5 else needed // 2
        scored = [
            (-len(terms & page["words"]) - len(terms & _words(title)), title)
            for title, page in self.pages.items()
            if len(terms & page["words"]) >= needed
        ]
        results = [
            {"title": title, "timestamp": _edited(self.pages[title]["revision"])}
            for _, title in sorted(scored)[: int(params.get("srlimit", 10))]
        ]
        info = {"totalhits": len(scored)}
        return JSONResponse({"query": {"searchinfo": info, "search": results}})


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


def _edited(revision):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(revision))


def _error(code):
    body = {"error": {"code": code, "info": f"The fake was asked for {code}."}}
    return JSONResponse(body, headers={"MediaWiki-API-Error": code})


async def _padding():
    while True:
        yield b" " * 1000
        await asyncio.sleep(0.01)
