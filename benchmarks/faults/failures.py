"""A tenth of the calls fail, every time that they are tried. None of them may get a grade."""

import asyncio
import dataclasses
import json
import os
import random
import re
from collections import Counter

from benchmarks.faults.bench import MODEL, Tally, away_from_the_user, prompt_of
from benchmarks.faults.inline import SERVICES, Switch, frozen_run, sit, variant
from echo_core.relay import Model
from echo_orchestrator.ledger.terms import Limits
from echo_orchestrator.options import Order
from echo_orchestrator.services import in_process
from fakes.provider import FAULTS, FakeProvider
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia, Fault
from support.kit import lighthouse_model

SIZE = 50
HARMLESS = ("no_cost", "no_usage", "byok", "padded")
"""The answer is whole, so it must be graded."""
FATAL = (401, 402, 403, 404)
"""These stop a run, which leaves questions unplayed."""
CALL_WAYS = (*FAULTS, *FATAL, 400, 408, 413, 429, 500, 502, 503, 504)
API_ERRORS = (
    "maxlag",
    "ratelimited",
    "readonly",
    "cirrussearch-too-busy-error",
    "cirrussearch-backend-error",
    "internal_api_error_DBQueryError",
    "missingtitle",
)
WIKIPEDIA_WAYS = (
    *(
        Fault(kind, retry_after="0", **how)
        for kind in ("search", "page")
        for how in (
            *({"status": status} for status in (200, 400, 403, 429, 500, 503)),
            *({"code": code} for code in API_ERRORS),
            {"body": "{}"},
        )
    ),
    Fault("search", endless=True),
)


class FailingWikipedia(FakeWikipedia):
    """Fails every search, or every fetch of a page, that is about certain lighthouses."""

    def __init__(self, pages, fault, numbers):
        super().__init__(pages)
        self.fault, self.numbers = fault, numbers

    def _answer(self, kind, params):
        about = re.search(r"l(\d+)x", " ".join(params.values()).lower())
        chosen = self.numbers and (kind == "search") == (self.fault.kind == "search")
        if chosen and about and int(about[1]) in self.numbers:
            self.faults = [dataclasses.replace(self.fault, kind=kind)]
            return self._fault(kind)
        return super()._answer(kind, params)


def measure(folder, seed, size, ways=(*CALL_WAYS, *WIKIPEDIA_WAYS)):
    tally = Tally()
    calls, searches = Switch(), Switch()
    with away_from_the_user(folder), serving(calls) as url, serving(searches) as wiki_url:
        os.environ |= {"OPENROUTER_BASE_URL": url, "ECHO_WIKIPEDIA_URL": f"{wiki_url}/w/api.php"}
        base, pages_file = frozen_run(folder, size)
        pages = list(map(json.loads, pages_file.read_text().splitlines()))
        for number, way in enumerate(ways):
            failing = _choose(random.Random(f"{seed}/{number}"), way, size)
            calls.app = _provider(way, failing)
            searches.app = FailingWikipedia(pages, way, {n for n, s in failing if s == "search"})
            model = Model(spec=MODEL, deadline_s=2 if way == "hang" else 60)
            limits = Limits(tries=1 if _is_slow(way) else 2, backoff_s=0, concurrency=4)
            run = variant(base, folder / f"way-{number}", limits, models=(model,))
            summary, records = asyncio.run(_play(run, base.read_items(), way))
            fatal = way in FATAL or (isinstance(way, Fault) and way.status == 403)
            whole = len(records) == size
            tally.expect(whole or fatal, f"{way}: {len(records)} played: {summary.stopped}")
            _check(run, records, set() if way in HARMLESS else failing, tally, way)
    return tally


def _is_slow(way):
    return isinstance(way, Fault) and way.endless


def _choose(rng, way, size):
    steps = ["search"] if isinstance(way, Fault) else ["M", "M+R"]
    requests = [(n, step) for n in range(size) for step in steps]
    return set(rng.sample(requests, len(requests) // 10))


def _number(text):
    return int(re.search(r"Who kept lighthouse L(\d+)x", text)[1])


def _provider(way, failing):
    def fault(body):
        prompt = prompt_of(body)
        request = (_number(prompt), "M" if prompt.startswith("Question") else "M+R")
        return way if request in failing else None

    return FakeProvider(lighthouse_model, fault=fault)


async def _play(run, items, way):
    """The first sitting gets most of the questions, so the resume meets its failures again."""
    async with in_process(*SERVICES) as services:
        if not _is_slow(way):
            await sit(run, items[: len(items) * 4 // 5], services, Order(budget_usd=100))
        return (await sit(run, items, services, Order(budget_usd=100)))[:2]


def _deserved(n, failing):
    """From the script alone: even keepers are known, and every fourth page names none."""
    on_page = n % 4 != 3
    arms = {
        "M": "correct" if n % 2 == 0 else "incorrect",
        "M+R": "correct" if on_page else "incorrect",
        "M+R+ECHO": "correct" if on_page else "not_attempted",
        "trivial": "not_attempted",
    }
    if (n, "M") in failing:
        arms["M"] = "error"
    if {(n, "M+R"), (n, "search")} & failing:
        arms |= {"M+R": "error", "M+R+ECHO": "error"}
    return arms


def _check(run, records, failing, tally, way):
    totals = Counter()
    for record in records:
        deserved = _deserved(_number(record.item.question), failing)
        given = {str(arm): str(mark.outcome) for arm, mark in record.arms.items()}
        tally.expect(given == deserved, f"{way}: {record.item.id} has {given}, not {deserved}")
        totals.update(deserved.items())
        tally.figures["outcomes checked"] += len(given)
        tally.figures["outcomes that are errors"] += list(given.values()).count("error")
    for row in (
        run.exam.find([record.item for record in records], records).results if records else ()
    ):
        counted = [row.correct, row.incorrect, row.not_attempted, row.errors]
        due = [totals[row.arm, name] for name in ("correct", "incorrect", "not_attempted", "error")]
        tally.expect(counted == due, f"{way}: {row.arm} counts {counted}, not {due}")
    tally.figures["ways of Wikipedia" if isinstance(way, Fault) else "ways of the provider"] += 1
