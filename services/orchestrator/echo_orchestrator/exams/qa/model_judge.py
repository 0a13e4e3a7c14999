"""The optional judge: a model that grades a reply. Its calls are effects like any other."""

import json
import re

from echo_core.firewall import ABSTENTION
from echo_core.grader import Grade
from echo_core.messages import Failed
from echo_core.relay import Answered, Chat, Truncated, Turn
from echo_orchestrator.exam import BYTES_A_TOKEN, Context, Foreseen
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.records import Error, Item, Judgement
from echo_orchestrator.inputs.templates import fill
from echo_orchestrator.ledger.book import JUDGE_KEY

FULL_POINTS = 10
PASS_POINTS = 7
REASON_CHARS = 1000
EXPECTED_TOKENS = {"judge": 150, "judge_rubric": 1500}
ABSTAINED = Judgement(outcome=Grade.NOT_ATTEMPTED, reason="A plain abstention needs no judge.")

_AFTER_A_SENTENCE = r"(?:^|[.!] )(?:final )?"
_VERDICT = re.compile(
    rf"(?:^|{_AFTER_A_SENTENCE}verdict ?: ?)(correct|incorrect|not[ _]attempted)\.?$"
)
_TOTAL = re.compile(
    rf"{_AFTER_A_SENTENCE}total ?: ?(\d\d?(?:\.\d+)?)"
    r"(?: ?(?:/|out of) ?10(?:\.0)?)?(?: points)?\.?$"
)


def judges(plan: QaPlan, item: Item) -> bool:
    """An option's letter, a sum's result and a due abstention leave a judge nothing to weigh."""
    return plan.judge is not None and item.kind == "short" and not item.unanswerable


async def ask(plan: QaPlan, item: Item, reply: str, context: Context) -> Judgement | Error:
    """The key names no model and no arm, so equal replies share one call and one grade."""
    if _plain(reply).removeprefix("answer: ").rstrip(".") == _plain(ABSTENTION).rstrip("."):
        return ABSTAINED
    done = await context.ask(f"{JUDGE_KEY}{item.id}", _chat(plan, item, reply))
    return read(item, done.outcome)


def longest_chat(plan: QaPlan, item: Item, reply_tokens: int) -> Chat:
    """For setting money aside before the reply is known."""
    return _chat(plan, item, "x" * (reply_tokens * BYTES_A_TOKEN))


def foresee(plan: QaPlan, item: Item, judged: Foreseen) -> Foreseen:
    usual_tokens = min(judged.expected_tokens, judged.max_tokens)
    return Foreseen(
        input_bytes=len(_prompt(plan, item, "").encode()) + usual_tokens * BYTES_A_TOKEN,
        more_bytes=(judged.max_tokens - usual_tokens) * BYTES_A_TOKEN,
        max_tokens=plan.judge_max_tokens,
        expected_tokens=EXPECTED_TOKENS[_form(item)],
        judge=plan.judge,
    )


def foresee_recorded(plan: QaPlan, item: Item) -> list[Foreseen]:
    if not (item.reply and judges(plan, item)):
        return []
    size = len(_prompt(plan, item, item.reply.text).encode())
    return [Foreseen(size, plan.judge_max_tokens, EXPECTED_TOKENS["judge"], judge=plan.judge)]


def read(item: Item, said: Answered | Truncated | Failed) -> Judgement | Error:
    """Only the last line counts, so that a verdict quoted on the way decides nothing."""
    if isinstance(said, Failed):
        return Error(cause="judge_failed", reason=f"The judge's call failed: {said.message}")
    if isinstance(said, Truncated):
        reason = "The token limit cut the judge off. Raise the plan's judge_max_tokens."
        return Error(cause="judge_failed", reason=reason)
    text = said.text.strip()
    reason = text if len(text) <= REASON_CHARS else f"…{text[-REASON_CHARS:]}"
    last = _plain(text.rstrip("`\n ").rpartition("\n")[2])
    rubric = item.grading == "rubric"
    if verdict := _VERDICT.search(last):
        grade = Grade(verdict[1].replace(" ", "_"))
        if not rubric or grade is Grade.NOT_ATTEMPTED:
            return Judgement(outcome=grade, reason=reason)
    elif rubric and (total := _TOTAL.search(last)) and (points := float(total[1])) <= FULL_POINTS:
        grade = Grade.CORRECT if points >= PASS_POINTS else Grade.INCORRECT
        return Judgement(outcome=grade, reason=reason, points=points)
    return Error(cause="judge_unreadable", reason=f"The judge's last line is no verdict: {reason}")


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[*`#]", "", text).replace("’", "'").lower().split())


def _form(item: Item) -> str:
    return "judge_rubric" if item.grading == "rubric" else "judge"


def _prompt(plan: QaPlan, item: Item, reply: str) -> str:
    values = {"question": item.question, "gold": item.gold, "reply": reply}
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    return fill(plan.prompts[_form(item)], **quoted)


def _chat(plan: QaPlan, item: Item, reply: str) -> Chat:
    assert plan.judge
    turn = Turn(role="user", content=_prompt(plan, item, reply))
    return Chat(model=plan.judge, messages=(turn,), max_tokens=plan.judge_max_tokens)
