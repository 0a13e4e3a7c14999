"""The effects of one question: a search, two calls, their judgements and consulted verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from echo_core.firewall import ABSTENTION, Extract, Found
from echo_core.messages import MAX_TEXT_CHARS, Failed
from echo_core.relay import Answered, Model, Truncated
from echo_orchestrator.exam import Context, Foreseen
from echo_orchestrator.exams.qa import model_judge, prompts
from echo_orchestrator.exams.qa.echo import Echo, Reply
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, Bank, QaPlan
from echo_orchestrator.exams.qa.records import Effort, Error, Item, Judgement, Marked, Record
from echo_orchestrator.exams.qa.verifiers.baselines import calling
from echo_orchestrator.ledger.ledger import Done

FULL_EXTRACTS = (Extract(title="t" * 64, text="x" * 256),) * 8


@dataclass(frozen=True)
class Play:
    model: str
    item: Item
    arms: tuple[Arm, ...]
    search: Done[Found] | None
    replies: dict[Arm, Done[Answered | Truncated]]
    """For M and M+R. After a failed search M+R has none."""
    judgements: dict[Arm, Judgement | Error] = field(default_factory=dict)
    """Of those replies, where a judge reads them."""
    screened: dict[Arm, Reply] = field(default_factory=dict)
    """For each ECHO arm that has a reply to verify."""
    verifier_effort: dict[str, Effort] = field(default_factory=dict)

    @property
    def extracts(self) -> Sequence[Extract]:
        if self.item.reply and not self.search:
            return self.item.reply.extracts
        found = self.search and self.search.outcome
        return found.extracts if isinstance(found, Found) else ()

    def said(self, arm: Arm) -> str | Error:
        """What the model said in this arm, before any firewall."""
        asked = SCREENS.get(arm, arm)
        if asked is Arm.TRIVIAL:
            return ABSTENTION
        needs_search = arm is Arm.M_ECHO if self.item.reply else asked is Arm.M_R
        if needs_search and self.search and isinstance(self.search.outcome, Failed):
            return Error(cause="search_failed", reason=self.search.outcome.message)
        if self.item.reply:
            return self.item.reply.error or self.item.reply.text
        reply = self.replies[asked].outcome
        if isinstance(reply, Failed):
            return Error(cause=reply.cause, reason=reply.message)
        if isinstance(reply, Truncated):
            return Error(cause="truncated", reason="The token limit cut the reply off.")
        if len(reply.text) > MAX_TEXT_CHARS:
            return Error(
                cause="too_long", reason=f"The reply is over {MAX_TEXT_CHARS:,} characters."
            )
        return reply.text


async def play(echo: Echo, bank: Bank, model: Model, item: Item, context: Context) -> Play:
    plan = echo.plan
    shown: dict[Arm, tuple[Extract, ...]] = {}
    search = None
    if bank.asks(Arm.M):
        shown[Arm.M] = ()
    if bank.asks(Arm.M_R):
        search = await echo.search(item, context)
        if isinstance(search.outcome, Found):
            shown[Arm.M_R] = search.outcome.extracts
    chats = {arm: echo.chat(model, item, found, bank.max_tokens) for arm, found in shown.items()}
    judged = list(chats) if model_judge.judges(plan, item) else []
    later = [model_judge.longest_chat(plan, item, bank.max_tokens) for _ in judged]
    screens = {arm: asked for arm, asked in SCREENS.items() if arm in bank.arms and asked in chats}
    for asked in screens.values():
        chats[asked] = calling.as_screened(plan, chats[asked])
        later += calling.longest_chats(plan, item, chats[asked], shown[asked])
    screened: dict[Arm, Reply] = {}
    spent: dict[str, calling.Calls] = {}
    async with context.room_for([*chats.values(), *later]):
        replies = {
            arm: await context.ask(call_key(item, arm, model.spec), chat)
            for arm, chat in chats.items()
        }
        played = Play(model.spec, item, bank.arms, search, replies)
        for arm, asked in screens.items():
            if isinstance(text := played.said(arm), str):
                said = replies[asked].outcome
                assert isinstance(said, Answered)
                call = calling.Asked(item, call_key(item, asked, model.spec), chats[asked], said)
                consulted = await echo.consult(Reply(item.attempt(text), shown[asked]), context)
                screened[arm] = await calling.consult(echo, call, consulted, context, spent)
        judgements = {
            arm: await model_judge.ask(plan, item, reply, context)
            for arm in judged
            if isinstance(reply := played.said(arm), str)
        }
    effort = {name: calling.effort(calls) for name, calls in spent.items()}
    return replace(played, screened=screened, judgements=judgements, verifier_effort=effort)


async def play_recorded(echo: Echo, bank: Bank, item: Item, context: Context) -> Play:
    """Nobody is asked, and ECHO holds the recorded reply to the evidence."""
    assert item.reply
    plan, said = echo.plan, item.reply.text
    search = await echo.search(item, context) if plan.searches(bank) else None
    played = Play(item.reply.model, item, bank.arms, search, {})
    if Arm.M_ECHO in bank.arms and isinstance(played.said(Arm.M_ECHO), str):
        reply = Reply(item.attempt(said), tuple(played.extracts))
        played.screened[Arm.M_ECHO] = await echo.consult(reply, context)
    if model_judge.judges(plan, item) and not item.reply.error:
        played.judgements[Arm.M] = await model_judge.ask(plan, item, said, context)
    return played


def call_key(item: Item, arm: Arm, model: str) -> str:
    return f"{item.id}/{arm}/{model}"


def replies_in(record: Record) -> Iterator[tuple[str, str]]:
    for arm, said in record.arms.items():
        if isinstance(said, Marked) and (arm in (Arm.M, Arm.M_R) or said.reply != ABSTENTION):
            yield call_key(record.item, SCREENS.get(arm, arm), record.model), said.reply


def foresee(plan: QaPlan, bank: Bank, item: Item) -> list[Foreseen]:
    shown = {Arm.M: (), Arm.M_R: FULL_EXTRACTS}
    calls = {
        arm: Foreseen(
            input_bytes=len(prompts.render(plan.prompts, item, extracts).encode()),
            max_tokens=bank.max_tokens,
            expected_tokens=prompts.EXPECTED_TOKENS[prompts.form(item)],
        )
        for arm, extracts in shown.items()
        if bank.asks(arm)
    }
    foreseen = list(calls.values())
    for asked in (asked for arm, asked in SCREENS.items() if arm in bank.arms):
        foreseen += calling.foresee(plan, item, calls[asked], shown[asked])
    judged = calls.values() if model_judge.judges(plan, item) else ()
    return foreseen + [model_judge.foresee(plan, item, call) for call in judged]
