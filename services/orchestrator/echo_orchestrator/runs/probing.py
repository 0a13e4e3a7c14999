"""Finds out whether a model gives log-probabilities, before any question is asked."""

import contextlib
from collections.abc import Iterator, Mapping

from echo_core.errors import InputError
from echo_core.messages import Failed
from echo_core.relay import Answered, Chat, Model, Quote, Truncated, Turn
from echo_orchestrator.exam import AnyExam, Context, Foreseen
from echo_orchestrator.ledger.ledger import NotReached
from echo_orchestrator.report.text import listed

PROMPT = "Say OK."
FORESEEN = Foreseen(input_bytes=len(PROMPT), max_tokens=1, expected_tokens=1)
THINKING_TOKENS = 2048
"""For a second call, where a model spent the first one's only token on a thought."""


def due(exam: AnyExam, quotes: Mapping[str, Quote]) -> list[Model]:
    """The models of which only a call can tell."""
    return [
        one for one in _needed(exam) if one.spec in quotes and quotes[one.spec].logprobs is None
    ]


def check_listing(exam: AnyExam, model: Model, quote: Quote) -> Iterator[str]:
    """Raises if the provider is known to give none. Yields what is still to be found out."""
    if quote.logprobs is False and any(one.spec == model.spec for one in _needed(exam)):
        raise _lacking(exam, f"{model.spec} gives none: its provider does not offer them.")
    if due(exam, {model.spec: quote}):
        yield (
            f"Only a call can tell whether {model.spec} gives log-probabilities, so one of a "
            "single token goes before any question."
        )


async def probe(exam: AnyExam, context: Context) -> None:
    """Raises unless every model that lists nothing gives them. No record rests on these calls."""
    with contextlib.suppress(NotReached):  # the ledger has stopped, and says why
        for model in due(exam, context.quotes):
            await _probe(exam, model, context)


async def _probe(exam: AnyExam, model: Model, context: Context) -> None:
    """A success stands for the run. After a failure a resume tries again, as servers get mended."""
    book, start = context.ledger.journal.book, f"probe/{model.spec}/"
    earlier = [key.rpartition("/")[0] for key, _ in book.effects if key.startswith(start)]
    for key in [*earlier[-1:], f"{start}{len(book.sittings)}"]:
        said = await _ask(exam, model, key, context)
        if not isinstance(said, Failed) and said.logprobs:
            return
    why = f"failed: {said.message}" if isinstance(said, Failed) else "came back without any."
    raise _lacking(exam, f"a trial call to {model.spec} {why}")


async def _ask(
    exam: AnyExam, model: Model, key: str, context: Context
) -> Answered | Truncated | Failed:
    turns, top = (Turn(role="user", content=PROMPT),), max(exam.needs_logprobs().values())
    for limit in (FORESEEN.max_tokens, THINKING_TOKENS):
        chat = Chat(model=model, messages=turns, max_tokens=limit, logprobs=top)
        said = (await context.ask(f"{key}/{limit}", chat)).outcome
        if not _only_thought(said):
            break
    return said


def _only_thought(said: Answered | Truncated | Failed) -> bool:
    if isinstance(said, Failed):
        return said.cause == "truncated"
    return isinstance(said, Truncated) and not (said.partial_text or said.logprobs)


def _needed(exam: AnyExam) -> list[Model]:
    return list(filter(None, exam.players())) if exam.needs_logprobs() else []


def _lacking(exam: AnyExam, why: str) -> InputError:
    names = listed(list(exam.needs_logprobs()))
    return InputError(
        f"Log-probabilities are needed for {names}, and {why} Use another model or provider, or "
        f"start a run without {names}."
    )
