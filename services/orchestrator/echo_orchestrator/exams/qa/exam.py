"""Question answering as an `Exam`."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence

from echo_core.digests import file_sha256
from echo_core.firewall import AGREEMENT, READS, Corpus, FirewallClient, Sources, Wikipedia
from echo_core.grader import GraderClient
from echo_core.relay import Model
from echo_orchestrator import host
from echo_orchestrator.exam import Context, Exam, Foreseen, with_plan
from echo_orchestrator.exams.qa import (
    banks,
    cases,
    charts,
    earlier_searches,
    export,
    findings,
    gate,
    judge,
    model_judge,
    play,
    prepare,
    replies,
    scoring,
    view,
    withholding,
)
from echo_orchestrator.exams.qa.banks import PRACTICE_CORPUS
from echo_orchestrator.exams.qa.brought import labels
from echo_orchestrator.exams.qa.echo import Echo
from echo_orchestrator.exams.qa.findings import Findings
from echo_orchestrator.exams.qa.plan import Arm, QaPlan
from echo_orchestrator.exams.qa.play import Play
from echo_orchestrator.exams.qa.published import PUBLISHED
from echo_orchestrator.exams.qa.records import Item, Record
from echo_orchestrator.exams.qa.verifiers import baselines, fetch_weights, foreign, reads
from echo_orchestrator.exams.qa.verifiers.baselines import agreement, calling
from echo_orchestrator.inputs.datasets import access
from echo_orchestrator.runtimes.local import container_runtime
from echo_orchestrator.services import Services


class QaExam(Exam[QaPlan, Item, Play, Record, Findings]):
    plan_type = QaPlan
    item_type = Item
    record_type = Record
    findings_type = Findings
    counts = (*Exam.counts, "unanswerable")
    rescorable = frozenset(
        {"policy", "verifiers", "threshold", "calibration", "scores", "grader", "labels", "judge"}
    )
    flags = frozenset(
        {"models", "banks", "data", "sample", "questions", "evidence", "replies", "columns"}
        | {"consistency_samples"}
        | rescorable - {"labels"}
    )

    prepare = with_plan(prepare.prepare)
    rescored = with_plan(scoring.rescored)
    renewed = with_plan(banks.with_due_conditions)
    decide = with_plan(gate.decide)
    conclude = with_plan(withholding.conclude)
    describe = with_plan(view.describe)
    cases = with_plan(cases.cases)
    rows = staticmethod(export.rows)
    draw = with_plan(charts.draw)

    def __init__(self, plan: QaPlan) -> None:
        self.plan, self.echo = plan, Echo(plan)
        self._banks = {bank.name: bank for bank in plan.banks}
        pins = [PUBLISHED[name].pin for name in self._banks if name in PUBLISHED]
        self.access = " ".join(access(pin.repo) for pin in pins if pin.gated)
        self.gated = bool(self.access)
        closed_book = all(arm in (Arm.M, Arm.TRIVIAL) for bank in plan.banks for arm in bank.arms)
        self.pure_services = ("grader",) if closed_book else ("firewall", "grader")

    async def again(self, items: Sequence[Item], past: Context) -> Sequence[Item]:
        return await earlier_searches.attach(self.plan, items, self.plan, items, past)

    def decides(self, item: Item) -> bool:
        return item.bank in self._banks and self._banks[item.bank].role == "gate"

    def identity(self, item: Item) -> object:
        return [_words(item.question), *sorted(map(_words, item.options))]

    def documents(self) -> Sequence[str]:
        """Whatever links a corpus gives its pages, only the user knows that they are public."""
        corpora = (source for source in self.plan.sources if isinstance(source, Corpus))
        if self.plan.replies and self.plan.replies.contexts:
            return [self.plan.replies.name]
        return [one.name for one in corpora if one.sha256 != file_sha256(PRACTICE_CORPUS)]

    def services(self) -> set[str]:
        calls = self.plan.asks_models or self.plan.judge
        return {*self.pure_services, *(["relay"] if calls else [])}

    def searches_wikipedia(self) -> bool:
        return Wikipedia() in self.plan.sources

    async def check(self, items: Sequence[Item], services: Services) -> None:
        # The grader refuses a gold answer that it cannot use; better now than after paying.
        await services[GraderClient].grade(self.plan.rules, judge.unanswered(items))
        if self.plan.sources and not any(item.recorded for item in items):
            await services[FirewallClient].check(Sources(sources=self.plan.sources))
        if items:  # else a dry run could not prepare the plan
            foreign.require_same(self.plan)
            await self.echo.load()
        if self.plan.reads and not self._lacks_weights():
            await reads.try_out(services)

    def _lacks_weights(self) -> bool:
        """Only a dry run gets as far as a check without them."""
        elsewhere = READS in self.plan.foreign or container_runtime()
        return self.plan.reads and not elsewhere and not host.readers_are_ready()

    def release(self) -> None:
        self.echo.release()

    def fetch(self, read_items: Callable[[], Sequence[Item]]) -> None:
        fetch_weights(self.plan)

    def spread(self) -> str | None:
        return reads.SPREAD if self.plan.reads else None

    def pairs(self, items: Sequence[Item]) -> Mapping[str, int]:
        if self.plan.replies:
            most = replies.planned(items).most_common(1) if self.plan.banks[0].treatment else []
            return {f"replies of {system}": count for system, count in most}
        return {
            f"questions of the bank `{bank.name}`": sum(item.bank == bank.name for item in items)
            for bank in self.plan.gate_banks
        }

    def announce(self, items: Sequence[Item]) -> Sequence[str]:
        said = [f"Replies of {name}: {count:,}." for name, count in replies.planned(items).items()]
        return said + ["`reads` would first fetch 900 MB of weights."] * self._lacks_weights()

    def players(self) -> Sequence[Model | None]:
        return self.plan.all_models if self.plan.asks_models else (None,)

    def judges(self) -> Sequence[Model]:
        return [self.plan.judge] if self.plan.judge else []

    def needs_logprobs(self) -> Mapping[str, int]:
        return calling.needs_logprobs(self.plan)

    def foresee(self, model: Model, item: Item) -> Sequence[Foreseen]:
        return play.foresee(self.plan, self._banks[item.bank], item)

    def foresee_judges(self, item: Item) -> Sequence[Foreseen]:
        return model_judge.foresee_recorded(self.plan, item)

    async def look_ahead(self, item: Item, context: Context) -> None:
        if self.plan.searches(self._banks[item.bank]):
            await self.echo.search(item, context)

    async def play(self, model: Model | None, item: Item, context: Context) -> Play:
        if not model:
            return await play.play_recorded(self.echo, self._banks[item.bank], item, context)
        return await play.play(self.echo, self._banks[item.bank], model, item, context)

    async def judge(self, plays: Sequence[Play], services: Services) -> list[Record]:
        return await judge.judge(self.echo, plays, services)

    def settle(self, records: list[Record]) -> None:
        if AGREEMENT in baselines.named(self.plan):
            agreement.settle(self.echo, records)
        labels.apply(self.plan, records)

    def replies(self, record: Record) -> Iterator[tuple[str, str]]:
        return play.replies_in(record) if self.plan.asks_models else iter(())

    def check_records(self, items: Sequence[Item], records: Sequence[Record]) -> None:
        if self.plan.replies:
            replies.check_records(self.plan, items, records)

    def find(self, items: Sequence[Item], records: Sequence[Record]) -> Findings:
        found = findings.find(self.plan, items, records)
        return replies.recount(found, items) if self.plan.replies else found


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())) or text
