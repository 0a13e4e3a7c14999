import asyncio
import contextlib
import math
import re

import pytest

from echo_core.errors import InputError, Unavailable
from echo_core.firewall import Search, Sources, Wikipedia
from echo_firewall.search.article import plain_text
from echo_firewall.search.mediawiki import Refused, Settings
from echo_firewall.search.wikipedia import Encyclopedia
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia, Fault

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
    assert plain_text(HTML).splitlines() == [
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


async def test_a_power_survives_where_parse_is_refused(wiki, firewall):
    wiki.put({**PAGE, "extract": "<p>Zennor has 10<sup>6</sup> lamps.</p>"})
    wiki.faults.append(Fault("parse", status=403))
    assert (await search(firewall)).extracts[0].text == "Zennor has 10^6 lamps."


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
        assert request.params["maxlag"] == "5"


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


@pytest.mark.parametrize("fault", [Fault("parse", code="badvalue"), Fault("parse", status=403)])
async def test_plain_text_stands_in_where_parse_is_refused(wiki, firewall, fault):
    wiki.faults.append(fault)
    assert [(e.text, e.revision) for e in (await search(firewall)).extracts] == [(PAGE["text"], 7)]


@pytest.mark.parametrize(
    ("fault", "remedy", "retry_after_s"),
    [
        ({"code": "maxlag", "retry_after": "60"}, "retry", 60),
        ({"code": "ratelimited"}, "retry", None),
        ({"code": "cirrussearch-too-busy-error"}, "retry", None),
        ({"code": "cirrussearch-backend-error"}, "retry", None),
        ({"code": "something-new"}, "skip", None),
        ({"status": 429, "retry_after": "120"}, "retry", 120),
        ({"status": 503, "kind": "parse"}, "retry", None),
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
    assert len(wiki.seen("parse")) == 1
    wiki.put({**PAGE, "revision": 8})
    assert (await search(firewall)).extracts[0].revision == 8


async def test_at_most_three_requests_are_out_at_once(wiki, firewall):
    wiki.delay_s = 0.05
    await asyncio.gather(*(search(firewall) for _ in range(8)))
    assert wiki.most_at_once == 3


async def test_requests_are_paced_and_the_cache_is_bounded(wiki, served):
    settings = Settings(served[1], interval_s=0.05)
    started_s = asyncio.get_running_loop().time()
    async with contextlib.aclosing(Encyclopedia(settings, cache_chars=10)) as live:
        await live.find(QUESTION)
        await live.find(QUESTION)
    assert len(wiki.seen("parse")) == 2
    assert wiki.requests[3].at_s - started_s >= 0.15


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


def test_the_real_wikipedia_needs_a_contact_and_only_loopback_is_unpaced(monkeypatch):
    """Settings alone: nothing here opens a connection."""
    assert Settings.from_environment().interval_s == 0
    monkeypatch.delenv("ECHO_WIKIPEDIA_URL")
    for contact in ("", "me@example.org\r\nX-Other: 1"):
        monkeypatch.setenv("ECHO_CONTACT", contact)
        with pytest.raises(InputError, match="ECHO_CONTACT"):
            Settings.from_environment()
    monkeypatch.setenv("ECHO_CONTACT", "me@example.org")
    assert Settings.from_environment().interval_s == 60 / 200
