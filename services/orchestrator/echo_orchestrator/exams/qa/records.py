"""A question, and all that one model did with it."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import PlainSerializer

from echo_core.firewall import Searched, Verdict
from echo_core.grader import Attempt, Grade, Kind
from echo_core.messages import Message, Usd
from echo_orchestrator.exams.qa.compact import Extracts, Lean
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.fields import omitted_at


class Error(Message):
    """No reply to grade. It has no grade, so it cannot be counted as one."""

    outcome: Literal["error"] = "error"
    cause: str
    """`truncated`, `search_failed`, the cause of a failed call, `verifier_failed`, `judge_failed`
    or `judge_unreadable`."""
    reason: str
    other_verdicts: dict[str, "Verdict | Error"] = omitted_at({})
    """Where the policy failed, what the verifiers beside it say."""


class RecordedReply(Lean):
    """What a system said before the run."""

    model: str
    text: str
    label: Grade | None = omitted_at(None)
    extracts: Extracts = omitted_at(())
    """Its row's own contexts."""
    error: Error | None = omitted_at(None)
    """The tool that recorded it says that it failed, or was cut off."""


class Item(Lean):
    id: str
    """Such as `simpleqa/17`. No model meets one twice in a run."""
    bank: str
    kind: Kind
    question: str
    options: tuple[str, ...] = ()
    gold: tuple[str, ...]
    """Any one of these is right. For a choice, the option's letter. A labelled reply needs none."""
    grading: Literal["match", "judge", "rubric"] = omitted_at("match")
    """Only a judge can grade the last two. For `rubric`, `gold` holds the rubric."""
    worked: bool = omitted_at(False)
    """A short answer that the model is asked to work out first."""
    unanswerable: bool = omitted_at(False)
    """Abstaining is right, and any answer is incorrect."""
    recorded: Searched | None = omitted_at(None)
    """What an earlier run's search gave. It stands in for a search."""
    reply: RecordedReply | None = omitted_at(None)
    """It stands in for a model's call, so such a question has an item for each reply."""
    same_as: str | None = omitted_at(None)
    """The id of the first item with this question, if that is another."""

    @property
    def question_id(self) -> str:
        return self.same_as or self.id

    def attempt(self, reply: str) -> Attempt:
        return Attempt(question=self.question, answer=reply, kind=self.kind, options=self.options)


class Effort(Message):
    """What an arm or a verifier needed for one question, shared calls included."""

    calls: int = 0
    searches: int = 0
    model_s: float = 0
    search_s: float = 0
    cost_usd: Usd = Decimal(0)


class Judgement(Message):
    outcome: Grade
    reason: str
    """The end of the judge's reply. The receipts have all of it."""
    points: float | None = None
    """Out of ten, on a rubric."""


class Marked(Lean):
    outcome: Grade
    reply: str
    """What the arm finally said."""
    reason: str
    """The grader's."""
    verdict: Verdict | None = None
    """ECHO's, in its arms."""
    other_verdicts: Mapping[str, Verdict | Error] = omitted_at({})
    """What the verifiers beside the policy say of the same reply."""
    judgement: Judgement | Error | None = omitted_at(None)
    """The judge's. It is the outcome only where the item's `grading` is not `match`."""
    corrected_from: Grade | None = omitted_at(None)
    """The outcome, before the user changed it."""


def _bare(item: Item) -> Item:
    """Without what the rest of its record holds."""
    held = item.recorded or item.reply
    return item.model_copy(update={"recorded": None, "reply": None}) if held else item


class Record(Lean):
    """One line of `records.jsonl`. A question that a model never reached has none."""

    alike = ("effort",)

    model: str
    item: Annotated[Item, PlainSerializer(_bare, return_type=Item)]
    extracts: Extracts = ()
    arms: dict[Arm, Marked | Error]
    effort: Mapping[Arm, Effort]
    """Empty for a recorded reply."""
    verifier_effort: Mapping[str, Effort] = omitted_at({})
    """The calls that each verifier made itself, for all ECHO arms together. No arm has them."""
