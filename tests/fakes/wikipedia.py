"""A wiki over given pages, with api.php, /wiki/ and the REST route, for `fakes.server.serving`.

wiki = FakeWikipedia([{"title": "Paris", "text": "Paris is the capital of France."}])
with serving(wiki) as url:  # ECHO_WIKIPEDIA_URL is f"{url}/w/api.php"
    wiki.faults.append(Fault(status=429, retry_after="1"))
"""

import asyncio
import html
import json
import math
import re
import time
from collections import Counter
from dataclasses import dataclass
from urllib.parse import quote

from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)

API, VIEW, REST = "/w/api.php", "/wiki/", "/api/rest_v1/page/html/"
MOST = {API: (1, 4), REST: (3, 4), VIEW: (9, 19)}
"""The robot policy: requests at once, and in a second."""
CONTACT = r"\S@[\w-]+(\.[\w-]+)+|https?://\S|\[\[User:.+]]|\(\w+:[\w-]+; User:.+\)"
MAIN_PAGE = {"title": "Main Page", "text": "Welcome.", "revision": 1}
SKIN = """<!DOCTYPE html><html><head><script>RLCONF={config};</script></head>
<body class="mediawiki"><header>Donate</header><h1>{title}</h1>
<div class="mw-indicators"><div class="mw-parser-output">This is a good article.</div></div>
<div id="siteSub">From Wikipedia, the free encyclopedia</div>
<div id="mw-content-text">{content}<div class="printfooter">Retrieved from {title}</div></div>
<div id="catlinks">Categories: {title}</div></body></html>"""


@dataclass
class Fault:
    """Replaces the replies to the next `times` requests of a kind.

    The kinds are search, page (from /wiki/ or REST), parse, and query for the rest of api.php.
    """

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
    route: str


class FakeWikipedia:
    """A page is a dict of title and text, and optionally html and revision.

    With `redirect` it leads to that title, as MediaWiki does it, and with `moved` by HTTP 301. One
    that is `deleted` is still found by search. `api_only` answers 404 on every other route.

    `enforcing` lists in `breaches` whatever goes against the robot policy or the gateway's limits,
    and refuses with 429 what goes against a rate.
    """

    def __init__(self, pages=(), *, relaxed=True, delay_s=0, enforcing=False, api_only=False):
        self.pages = {}
        self.relaxed = relaxed
        self.delay_s = delay_s
        self.enforcing = enforcing
        self.api_only = api_only
        self.faults = []
        self.requests = []
        self.breaches = []
        self.most_at_once = Counter()
        """By route."""
        self._at_once = Counter()
        self.rest_s, self._rests_until_s = 5, 0
        self._minute = (-math.inf, Counter())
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
        request, path = Request(scope), scope["path"]
        route = next((route for route in (VIEW, REST) if path.startswith(route)), API)
        params = dict(request.query_params)
        kind = params.get("list") or ("parse" if params.get("action") == "parse" else "query")
        if route != API:
            kind, params = "page", {"page": path.removeprefix(route), "route": route}
        seen = Seen(kind, params, request.headers.get("user-agent", ""), time.monotonic(), route)
        self.requests.append(seen)
        self._at_once[route] += 1
        self.most_at_once[route] = max(self.most_at_once[route], self._at_once[route])
        response = self._enforce(seen, request) if self.enforcing else None
        await asyncio.sleep(self.delay_s)
        response = response or self._fault(kind) or self._answer(kind, params)
        self._at_once[route] -= 1
        if route == API and time.monotonic() - seen.at_s > 1:
            self._rests_until_s = time.monotonic() + self.rest_s
        if self.enforcing:
            response = GZipMiddleware(response, compresslevel=1)
        await response(scope, receive, send)

    def _enforce(self, seen, request):
        route, now_s = seen.route, seen.at_s
        contact = len(seen.user_agent) <= 512 and re.search(CONTACT, seen.user_agent)
        manners = {
            "no contact": not contact,
            "no gzip": "gzip" not in request.headers.get("accept-encoding", ""),
            "HTML from api.php": seen.kind == "parse" and not self.api_only,
            "a query": route == VIEW and request.scope["query_string"],
        }
        at_once, a_second = MOST[route]
        recent = sum(r.route == route and now_s - r.at_s < 1 for r in self.requests[-100:])
        if now_s - self._minute[0] >= 60:
            self._minute = (now_s, Counter())
        began_s, counts = self._minute
        who, a_minute = (contact[0], 200) if contact else (None, 10)
        counts[who] += route != VIEW  # the gateway stands before the APIs only
        spent = route != VIEW and counts[who] > a_minute
        rates = {
            f"over {at_once} at once": self._at_once[route] > at_once,
            f"over {a_second} a second": recent > a_second,
            "no pause after a slow reply": route == API and now_s < self._rests_until_s,
            f"over {a_minute} a minute": spent,
        }
        self.breaches += [f"{route}: {what}" for what, so in (manners | rates).items() if so]
        if not any(rates.values()):
            return None
        wait_s = math.ceil(began_s + 60 - now_s) if spent else 60
        text = "You are making too many requests."
        return PlainTextResponse(text, 429, {"retry-after": str(wait_s)})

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
        if kind == "page":
            return self._view(params["route"], params["page"].replace("_", " "))
        if (params.get("format"), params.get("formatversion")) != ("json", "2"):
            return Response("<html>MediaWiki API help</html>")
        if kind == "search":
            return self._search(params)
        title = params.get("page") or params.get("titles")
        page = self._page(title)
        if kind == "parse":
            if page is None:
                return _error("missingtitle")
            parsed = {"title": page["title"], "revid": page["revision"], "text": _content(page)}
            return JSONResponse({"parse": parsed})
        found = {"title": title, "missing": True}
        if page:
            found = {"title": page["title"], "revisions": [{"revid": page["revision"]}]}
        site = {"mainpage": MAIN_PAGE["title"], "articlepath": "/wiki/$1"}
        return JSONResponse({"query": {"pages": [found], "general": site}})

    def _page(self, title):
        page = self.pages.get(title, MAIN_PAGE if title == MAIN_PAGE["title"] else {"deleted": 1})
        if target := page.get("redirect") or page.get("moved"):
            page = self.pages[target]
        return None if page.get("deleted") else page

    def _view(self, route, title):
        if self.api_only or not (page := self._page(title)):
            return HTMLResponse("<html>Not found</html>", 404)
        name = page["title"].replace(" ", "_")
        if page["title"] != title and (route == REST or "moved" in self.pages[title]):
            return RedirectResponse(route + quote(name), 301)
        if route == REST:
            return HTMLResponse(_content(page), headers={"etag": f'W/"{page["revision"]}/0"'})
        config = json.dumps({"wgPageName": name, "wgRevisionId": page["revision"]}, separators=",:")
        heading = html.escape(page["title"])
        return HTMLResponse(SKIN.format(config=config, title=heading, content=_content(page)))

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


def _content(page):
    lines = "".join(f"<p>{html.escape(line)}</p>" for line in page["text"].splitlines())
    return f'<div class="mw-parser-output">{page.get("html", lines)}</div>'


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
