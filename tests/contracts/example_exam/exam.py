"""Spelling backwards as an `Exam`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from echo_core.messages import Message
from echo_core.relay import Answered, Chat, Model, Turn
from echo_orchestrator.exam import Context, Exam, Foreseen, Prepared, Row
from echo_orchestrator.options import Options
from echo_orchestrator.plan import Plan
from echo_orchestrator.report.finding import Finding, paired
from echo_orchestrator.report.summary import Condition, rebuilt_condition
from echo_orchestrator.report.view import Block, Case, Section, Table, View
from echo_orchestrator.services import Services

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ARMS = ("M", "M+ECHO")
PROMPT = "Spell this word backwards: {}"
MAX_TOKENS = 100


class MirrorPlan(Plan):
    exam: Literal["mirror"]
    words: tuple[str, ...]


class Item(Message):
    word: str


class Record(Message):
    model: str
    word: str
    reply: str
    outcomes: dict[str, str]


class Result(Message):
    model: str
    arm: str
    n: int
    correct: int
    incorrect: int
    errors: int


class Findings(Message):
    results: tuple[Result, ...]


class MirrorExam(Exam[MirrorPlan, Item, Record, Record, Findings]):
    plan_type = MirrorPlan
    item_type = Item
    record_type = Record
    findings_type = Findings
    flags = frozenset({"models"})

    def prepare(self, options: Options, plan_dir: Path) -> Prepared[MirrorPlan, Item]:
        self.plan.require_arms(ARMS)
        self.plan.require_model()
        return Prepared(self.plan, [Item(word=w) for w in self.plan.words[: self.plan.limit]])

    def services(self) -> set[str]:
        return {"relay"}

    def foresee(self, model: Model, item: Item) -> Sequence[Foreseen]:
        return [Foreseen(len(PROMPT.format(item.word).encode()), MAX_TOKENS, expected_tokens=5)]

    async def play(self, model: Model | None, item: Item, context: Context) -> Record:
        assert model
        turn = Turn(role="user", content=PROMPT.format(item.word))
        chat = Chat(model=model, messages=(turn,), max_tokens=MAX_TOKENS)
        reply = (await context.ask(f"{item.word}/{model.spec}", chat)).outcome
        text, plain, checked = "", "error", "error"
        if isinstance(reply, Answered):
            text, said = reply.text, reply.text.strip().rpartition("\n")[2]
            plain = "correct" if said == item.word[::-1] else "incorrect"
            checked = plain if sorted(said) == sorted(item.word) else "not_attempted"
        outcomes = {"M": plain, "M+ECHO": checked}
        chosen = {arm: outcomes[arm] for arm in self.plan.arms or ARMS}
        return Record(model=model.spec, word=item.word, reply=text, outcomes=chosen)

    async def judge(self, plays: Sequence[Record], services: Services) -> list[Record]:
        return list(plays)

    def find(self, items: Sequence[Item], records: Sequence[Record]) -> Findings:
        seen: dict[tuple[str, str], list[str]] = {}
        for record in records:
            for arm, outcome in record.outcomes.items():
                seen.setdefault((record.model, arm), []).append(outcome)
        return Findings(
            results=tuple(
                Result(
                    model=model,
                    arm=arm,
                    n=len(outcomes),
                    correct=outcomes.count("correct"),
                    incorrect=outcomes.count("incorrect"),
                    errors=outcomes.count("error"),
                )
                for (model, arm), outcomes in seen.items()
            )
        )

    def decide(self, findings: Findings, /, *, rebuilt: bool) -> list[Condition]:
        plain, echo = (sum(r.incorrect for r in findings.results if r.arm == a) for a in ARMS)
        holds = echo < plain and {r.arm for r in findings.results} == set(ARMS)
        text, detail = "ECHO lets fewer wrong replies through.", f"{plain} → {echo}."
        return [
            Condition(id="R1", text=text, holds=holds, detail=detail),
            rebuilt_condition("R2", rebuilt=rebuilt),
        ]

    def conclude(self, findings: Findings, /) -> Finding:
        plain, echo = ([r for r in findings.results if r.arm == arm] for arm in ARMS)
        if not (plain and echo):
            return Finding.untested("only one arm was run")
        caught = sum(r.incorrect for r in plain) - sum(r.incorrect for r in echo)
        lost = sum(r.correct for r in plain) - sum(r.correct for r in echo)
        return Finding.of(
            paired(caught, lost), f"it withheld {caught} wrong and {lost} right replies"
        )

    def replies(self, record: Record) -> Iterator[tuple[str, str]]:
        if record.reply:
            yield f"{record.word}/{record.model}", record.reply

    def describe(self, findings: Findings) -> View:
        rows = tuple((r.model, r.arm, str(r.correct), str(r.incorrect)) for r in findings.results)
        columns = ("Model", "Arm", "Right", "Wrong")
        return View(
            headline="Words spelt backwards, with and without a check of their letters.",
            tables=(Table(title="Results", columns=columns, rows=rows, labels=2),),
            charts={"wrong": "Wrong replies that each arm let through."},
            caveats=self.plan.notes,
        )

    def cases(self, records: Sequence[Record]) -> Iterator[Case]:
        for record in records:
            section = Section(heading="Reply", blocks=(Block(label="", text=record.reply),))
            yield Case(title=record.word, subtitle=record.model, facets={}, sections=(section,))

    def rows(self, record: Record) -> Iterator[Row]:
        for arm, outcome in record.outcomes.items():
            yield {"model": record.model, "word": record.word, "arm": arm, "outcome": outcome}

    def draw(self, findings: Findings) -> Mapping[str, "Figure"]:
        from echo_orchestrator.report import bars, charts

        labels = bars.labels([(r.model, r.arm) for r in findings.results], self.plan.model_labels)
        wrong = [r.incorrect for r in findings.results]
        with charts.style():
            return {"wrong": bars.panels(labels, {"Wrong": wrong})}
