import asyncio
import contextlib
import dataclasses
import json
import math
import re

import httpx
import pytest
from starlette.responses import HTMLResponse, JSONResponse

from echo_core.errors import InputError, Unavailable
from echo_core.firewall import Search, Sources, Wikipedia
from echo_firewall.search.article import wikipedia_text
from echo_firewall.search.mediawiki import Refused
from echo_firewall.search.wiki_settings import Settings, describe_wikipedia
from echo_firewall.search.wikipedia import Encyclopedia
from fakes.server import serving
from fakes.wikipedia import API, REST, VIEW, FakeWikipedia, Fault

pytestmark = pytest.mark.anyio

HTML = """<style>.x{}</style><div class="hatnote">Not <span class="noprint">this</span>.</div>
<table class="infobox"><tr><th>Architect</th><td>Ann Lee<br>Bo Chan</td></tr></table>
<p>The <b>Zennor</b> lighthouse
is tall.<sup class="reference">[1]</sup></p>
<h2>Keepers<span class="mw-editsection">edit</span></h2>
<table><tr><th rowspan="2">Year</th><th colspan="2">Keeper</th></tr>
<tr><th>Name</th><th>Age</th></tr>
<tr><td rowspan="2">1901</td><td>Cy Dee</td><td>40</td></tr>
<tr><td>Eve Fox</td><td>31</td></tr></table>
<p>Its lamps:</p>
<ul><li>oil</li><li>gas</li></ul>"""
PAGE = {"title": "Zennor", "text": "The lighthouse had an architect.", "html": HTML, "revision": 7}
QUESTION = "Who was the architect of the Zennor lighthouse?"
PARTIAL = {
    "warnings": {"search": {"warnings": "The search timed out, only partial results are shown."}},
    "query": {"search": []},
}
LIVE = Sources(sources=[Wikipedia()])


@pytest.fixture(scope="module")
def served():
    wiki = FakeWikipedia()
    with serving(wiki) as url:
        yield wiki, f"{url}/w/api.php"


@pytest.fixture
def wiki(served, monkeypatch):
    wiki, url = served
    wiki.__init__([PAGE])
    monkeypatch.setenv("ECHO_WIKIPEDIA_URL", url)
    return wiki


async def search(firewall, question=QUESTION):
    return await firewall.search(Search(sources=LIVE.sources, question=question))


def test_infoboxes_tables_and_lists_keep_their_headers():
    assert wikipedia_text(HTML).splitlines() == [
        "Architect: Ann Lee, Bo Chan",
        "The Zennor lighthouse is tall.",
        "== Keepers ==",
        "Year: 1901; Keeper Name: Cy Dee; Keeper Age: 40",
        "Year: 1901; Keeper Name: Eve Fox; Keeper Age: 31",
        "Its lamps:",
        "Its lamps: oil",
        "Its lamps: gas",
    ]


async def test_powers_formulas_and_code_survive_and_references_go(wiki, firewall):
    html = """<p>Zennor has 10<sup>6</sup> lamps in <code>Rows[1]</code>, by
    <span class="mwe-math-element"><span class="mwe-math-mathml-a11y" style="display: none;">
    <math><semantics><mrow><mi>m</mi> <msup><mi>c</mi> <mrow><mn>2</mn></mrow></msup></mrow>
    <annotation>mc^{2}</annotation></semantics></math></span><img alt="mc^{2}"></span>.</p>
    <h2>References</h2><p>Zennor, a book.</p>"""
    wiki.put({**PAGE, "html": html})
    found = [extract.text for extract in (await search(firewall)).extracts]
    assert found == ["Zennor has 10^6 lamps in Rows[1], by mc^2."]


async def test_an_extract_cites_its_revision_and_requests_name_the_operator(
    wiki, firewall, monkeypatch
):
    monkeypatch.setenv("ECHO_CONTACT", "me@example.org")
    best = (await search(firewall)).extracts[0]
    assert "Architect: Ann Lee" in best.text
    assert (best.revision, best.query) == (7, "architect zennor lighthouse")
    assert best.url.endswith("/w/index.php?oldid=7")
    for request in wiki.requests:
        assert "(me@example.org)" in request.user_agent
        assert request.route == VIEW or request.params["maxlag"] == "5"


async def test_a_later_query_adds_its_pages_to_those_of_the_first(wiki, firewall):
    wiki.put({"title": "Zennor Head", "text": "Its tower is by Di Roe.", "revision": 9})
    found = {e.title: e.query for e in (await search(firewall)).extracts}
    assert found == {"Zennor": "architect zennor lighthouse", "Zennor Head": "zennor"}


async def test_a_question_never_acts_as_operators_or_runs_too_long(wiki, firewall):
    question = 'intitle:"x*" -a !b c~ NOT d? ' + " ".join(f"Word{n}" for n in range(99))
    assert (await search(firewall, question)).extracts == ()
    sent = [request.params["srsearch"] for request in wiki.requests]
    assert sent
    assert all(re.fullmatch(r"[a-z0-9 ]{1,300}", query) for query in sent)


async def test_a_wiki_without_the_relaxed_profile_is_still_searched(wiki, firewall):
    wiki.relaxed = False
    assert (await search(firewall, "Who first sketched Zennor?")).extracts
    assert sum("srqdprofile" in request.params for request in wiki.requests) == 1


async def test_another_error_does_not_cost_the_relaxed_profile(wiki, firewall):
    wiki.faults.append(Fault("search", code="something-new"))
    assert (await search(firewall)).remedy == "skip"
    assert (await search(firewall)).extracts
    assert all("srqdprofile" in request.params for request in wiki.seen("search"))


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ({"status": 403}, "stop"),
        ({"status": 404}, "retry"),
        ({"status": 400}, "retry"),
        ({"status": 503}, "retry"),
        ({"status": 429}, "retry"),
        ({"status": 200}, "retry"),
        ({"status": 200, "times": math.inf}, "retry"),
    ],
)
@pytest.mark.parametrize("others", [0, 1])
async def test_a_failed_page_fails_the_search_and_changes_no_route(
    wiki, firewall, fault, remedy, others
):
    for _ in range(others):
        wiki.put({"title": "Zennor Head", "text": "Its tower is by Di Roe."})
    wiki.faults.append(Fault("page", **fault))
    assert (await search(firewall)).remedy == remedy
    wiki.faults.clear()
    assert "Architect: Ann Lee" in (await search(firewall)).extracts[0].text
    assert not wiki.seen("parse")


@pytest.mark.parametrize("api_only", [False, True])
async def test_only_a_page_that_is_gone_is_left_out(wiki, firewall, api_only):
    wiki.api_only = api_only
    wiki.put({"title": "Zennor Head", "text": "Its architect is unknown.", "deleted": True})
    assert {extract.title for extract in (await search(firewall)).extracts} == {"Zennor"}
    wiki.put({**PAGE, "revision": 8, "deleted": True})
    assert (await search(firewall)).cause == "missing"


@pytest.mark.parametrize("how", ["redirect", "moved"])
async def test_a_redirect_is_cited_once_as_the_page_that_it_leads_to(wiki, how):
    title = 'Zennor/Ö "100%" & why?'
    wiki.__init__([{**PAGE, "title": title}, {**PAGE, how: title, "revision": 3}])
    async with contextlib.aclosing(Encyclopedia(Settings.from_environment())) as live:
        [hit] = await live.find(QUESTION)
    assert (hit.page.title, hit.page.revision) == (title, 7)
    assert hit.page.text == wikipedia_text(HTML)


def stand_in(wiki, elsewhere):
    """A user's server that knows how to search and to parse, and nothing else."""

    async def app(scope, receive, send):
        answer = wiki
        if scope["type"] == "http" and not re.search(b"=search|=parse", scope["query_string"]):
            unknown = JSONResponse({"error": {"code": "badvalue"}})
            answer = unknown if scope["path"] == API else elsewhere
        await answer(scope, receive, send)

    return app


@pytest.mark.parametrize(
    "elsewhere",
    [
        None,
        HTMLResponse("Not found", 404),
        HTMLResponse("<p>Our home page</p>"),
        HTMLResponse("", 302, {"location": "/login"}),
    ],
)
async def test_a_wiki_with_only_an_api_gives_the_same_text(elsewhere):
    alone = FakeWikipedia([PAGE], api_only=True)
    with serving(stand_in(alone, elsewhere) if elsewhere else alone) as url:
        settings = Settings(url + API, interval_s=0)
        async with contextlib.aclosing(Encyclopedia(settings, cache_chars=0)) as live:
            [hit] = await live.find(QUESTION)
            assert (hit.page.text, hit.page.revision) == (wikipedia_text(HTML), 7)
            alone.requests.clear()
            alone.faults.append(Fault("parse", code="something-new"))
            with pytest.raises(Refused, match="something-new"):
                await live.find(QUESTION)
    assert {request.kind for request in alone.requests} == {"search", "parse"}


async def test_a_view_that_names_no_revision_gets_it_from_the_api(wiki, firewall):
    wiki.faults.append(Fault("page", body=f'<div class="mw-parser-output">{HTML}</div>'))
    assert (await search(firewall)).extracts[0].revision == 7


@pytest.mark.parametrize(
    ("fault", "remedy", "retry_after_s"),
    [
        ({"code": "maxlag", "retry_after": "60"}, "retry", 60),
        ({"code": "ratelimited"}, "retry", None),
        ({"code": "cirrussearch-too-busy-error"}, "retry", None),
        ({"code": "cirrussearch-backend-error"}, "retry", None),
        ({"code": "something-new"}, "skip", None),
        ({"status": 429, "retry_after": "120"}, "retry", 120),
        ({"status": 429, "retry_after": "Fri, 01 Jan 99999 00:00:00 GMT"}, "retry", None),
        ({"code": "maxlag"}, "retry", 5),
        ({"body": json.dumps(PARTIAL)}, "retry", None),
        ({"status": 403}, "stop", None),
        ({"body": "<html>"}, "retry", None),
        ({"body": '{"batchcomplete": true}'}, "retry", None),
    ],
)
async def test_a_failed_search_is_never_no_evidence(wiki, firewall, fault, remedy, retry_after_s):
    wiki.faults.append(Fault(times=math.inf, **fault))
    failed = await search(firewall)
    assert (failed.remedy, failed.retry_after_s) == (remedy, retry_after_s)


async def test_a_short_pause_is_waited_out_and_a_long_one_holds_all_requests(wiki, firewall):
    wiki.faults.append(Fault(status=429, retry_after="0.2"))
    assert (await search(firewall)).extracts
    assert wiki.requests[1].at_s - wiki.requests[0].at_s >= 0.2
    wiki.faults.append(Fault(status=429, retry_after="600"))
    await search(firewall)
    sent = len(wiki.requests)
    assert (await search(firewall)).cause == "rate_limited"
    assert len(wiki.requests) == sent


async def test_a_page_is_fetched_once_for_each_revision(wiki, firewall):
    assert await search(firewall) == await search(firewall)
    assert len(wiki.seen("page")) == 1
    wiki.put({**PAGE, "revision": 8})
    assert (await search(firewall)).extracts[0].revision == 8


async def test_a_pause_stops_no_run_at_its_start_and_is_handed_on(wiki, firewall):
    wiki.faults.append(Fault(status=429, retry_after="60"))
    await firewall.check(LIVE)
    assert 3 < (await search(firewall)).retry_after_s <= 60
    assert len(wiki.requests) == 1


async def test_searches_at_once_keep_to_the_robot_policy(wiki, firewall, monkeypatch):
    monkeypatch.setenv("ECHO_CONTACT", "me@example.org")
    names = ["ash", "birch", "cedar", "elm", "fir", "oak"]
    pages = [{"title": f"{name} {n}", "text": f"{name} grows."} for name in names for n in range(5)]
    wiki.__init__(pages, enforcing=True, delay_s=0.02)
    assert all(one.extracts for one in await asyncio.gather(*(search(firewall, n) for n in names)))
    assert (wiki.breaches, len(wiki.seen("page"))) == ([], 30)


async def test_a_slow_reply_is_followed_by_a_pause(wiki, monkeypatch):
    """The policy's pause and the kit's are both cut to a tenth."""
    monkeypatch.setenv("ECHO_CONTACT", "me@example.org")
    settings = Settings.from_environment()
    settings = dataclasses.replace(settings, slow_pause_s=settings.slow_pause_s / 10)
    wiki.enforcing, wiki.delay_s, wiki.rest_s = True, 1.05, wiki.rest_s / 10
    async with contextlib.aclosing(Encyclopedia(settings)) as live:
        await live.check()
        wiki.delay_s = 0
        assert await live.find("zennor")
    assert wiki.breaches == []


async def test_the_enforcing_wiki_notices_each_breach(wiki, served):
    wiki.enforcing, wiki.delay_s = True, 1.05
    site = served[1].removesuffix(API)
    async with httpx.AsyncClient(base_url=site, trust_env=False) as http:
        await asyncio.gather(*(http.get(path) for path in [API] * 2 + [f"{REST}Zennor"] * 4))
        wiki.delay_s = 0
        await http.get(f"{VIEW}Zennor?oldid=7", headers={"accept-encoding": "identity"})
        for _ in range(5):
            last = await http.get(f"{API}?action=parse")
    assert (last.status_code, last.headers["content-type"][:10]) == (429, "text/plain")
    assert 0 < int(last.headers["retry-after"]) <= 60
    assert {breach.partition(": ")[2] for breach in wiki.breaches} == {
        *("no contact", "no gzip", "a query", "HTML from api.php", "no pause after a slow reply"),
        *("over 1 at once", "over 3 at once", "over 4 a second", "over 10 a minute"),
    }


async def test_the_cache_is_bounded(wiki):
    async with contextlib.aclosing(Encyclopedia(Settings.from_environment(), 10)) as live:
        await live.find(QUESTION)
        await live.find(QUESTION)
    assert len(wiki.seen("page")) == 2


@pytest.mark.parametrize(
    ("limit", "cause"), [({"deadline_s": 0.1}, "timeout"), ({"max_bytes": 2000}, "too_large")]
)
async def test_an_endless_reply_is_cut_off(wiki, served, limit, cause):
    wiki.faults.append(Fault(endless=True, times=math.inf))
    async with contextlib.aclosing(Encyclopedia(Settings(served[1], **limit))) as live:
        with pytest.raises(Refused) as refusal:
            await live.find(QUESTION)
    assert refusal.value.failed.cause == cause


async def test_the_check_passes_a_working_wiki_and_names_a_dead_one(firewall, monkeypatch):
    with serving(FakeWikipedia()) as url:
        monkeypatch.setenv("ECHO_WIKIPEDIA_URL", url)
        await firewall.check(LIVE)
    with pytest.raises(Unavailable, match=r"cannot be reached.*--evidence PATH"):
        await firewall.check(LIVE)


@pytest.mark.parametrize(
    "contact",
    [
        *("", "Ann Lee", "example.org", "me@localhost", "@ann", "User:Ann", "https://"),
        *("me@example.org\r\nX-Other: 1", "x" * 500 + "me@example.org"),
    ],
)
@pytest.mark.parametrize("url", ["", "https://en.wiktionary.org/w/api.php"])
def test_wikimedia_needs_a_real_contact(monkeypatch, contact, url):
    """Settings alone: nothing here opens a connection."""
    monkeypatch.setenv("ECHO_WIKIPEDIA_URL", url)
    monkeypatch.setenv("ECHO_CONTACT", contact)
    with pytest.raises(InputError, match="ECHO_CONTACT") as refusal:
        Settings.from_environment()
    assert describe_wikipedia() == str(refusal.value)


@pytest.mark.parametrize(
    "contact",
    [
        *("me@example.org", "Ann <a.b+c@mail.example.org>", "https://example.org/ann"),
        *("[[User:Ann Lee]]", "(wikipedia:en; User:Ann)", "wikipedia:en; User:Ann"),
    ],
)
async def test_each_form_of_contact_is_one_to_the_wiki(wiki, firewall, monkeypatch, contact):
    monkeypatch.setenv("ECHO_CONTACT", contact)
    wiki.enforcing = True
    await firewall.check(LIVE)
    assert (len(wiki.requests), wiki.breaches) == (1, [])


def test_only_loopback_without_a_contact_is_unpaced(monkeypatch):
    assert Settings.from_environment().interval_s == 0
    monkeypatch.setenv("ECHO_WIKIPEDIA_URL", "http://wiki.invalid/w/api.php")
    assert Settings.from_environment().interval_s == 60 / 200
