"""Calls to the model, each within the input limit and the episode's quotas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from echo_core.digests import digest
from echo_core.messages import Failed, Message, Sha256
from echo_core.relay import Answered, Chat, Counted, Model, RelayClient, Turn, Usage
from echo_orchestrator.exams.arc3.cortex.effects import Effects
from echo_orchestrator.exams.arc3.plan import Quotas
from echo_orchestrator.exams.arc3.world import Over

COUNTED: TypeAdapter[Counted | Failed] = TypeAdapter(Counted | Failed)


class _Count(Message):
    chat_sha256: Sha256


@dataclass(frozen=True)
class Said:
    text: str
    cut_off: bool
    context_tokens: int
    evicted: int


def call_key(episode_key: str, call: int) -> str:
    return f"{episode_key}/call/{call}"


class Caller:
    def __init__(self, model: Model, quotas: Quotas, effects: Effects) -> None:
        self.tokens = 0
        self._model, self._quotas, self._effects = model, quotas, effects
        self._calls = 0
        self._evicted = 0

    async def ask(self, prompt: Callable[[int], Sequence[Turn]]) -> Said:
        """`prompt` is told how many of the oldest turns to leave out."""
        if self._calls >= self._quotas.max_calls:
            raise Over("calls", f"All {self._quotas.max_calls:,} calls are spent.")
        chat, input_tokens = await self._fit(prompt)
        worst = input_tokens + chat.max_tokens
        if self.tokens + worst > self._quotas.max_tokens:
            raise Over("tokens", f"The next call could take {worst:,} tokens, more than are left.")
        self._calls += 1
        done = await self._effects.context.ask(call_key(self._effects.key, self._calls), chat)
        usage = done.outcome
        # No prompt is empty, so a count of zero is a server that does not count.
        if isinstance(usage, Usage) and usage.input_tokens and usage.output_tokens is not None:
            self.tokens += usage.input_tokens + usage.output_tokens
        else:
            self.tokens += worst
        reply = self._effects.book(done)
        text = reply.text if isinstance(reply, Answered) else reply.partial_text
        return Said(text, not isinstance(reply, Answered), input_tokens, self._evicted)

    async def _fit(self, prompt: Callable[[int], Sequence[Turn]]) -> tuple[Chat, int]:
        """An evicted turn stays out, so a turn costs about two counts."""
        limit = self._quotas.max_input_tokens
        while True:
            chat, tokens = await self._count(tuple(prompt(self._evicted)))
            if tokens <= limit:
                return chat, tokens
            if self._evicted == self._calls:
                verb = "take" if self._model.counts_tokens else "may take up to"
                raise Over(
                    "context",
                    f"The rules, notes, frame and last feedback {verb} {tokens:,} tokens, and a "
                    f"call may read {limit:,}. Raise the plan's max_input_tokens.",
                )
            self._evicted += 1

    async def _count(self, messages: tuple[Turn, ...]) -> tuple[Chat, int]:
        chat = Chat(model=self._model, messages=messages, max_tokens=self._quotas.max_output_tokens)
        if not self._model.counts_tokens:
            return chat, chat.most_input_tokens
        counted = await self._effects.once(
            f"count/{self._calls + 1}/{self._evicted}",
            _Count(chat_sha256=digest(chat)),
            lambda: self._effects.context.services[RelayClient].count(chat),
            COUNTED,
            account="the tokenizer",
        )
        return chat.model_copy(update={"ids_sha256": counted.ids_sha256}), counted.tokens
