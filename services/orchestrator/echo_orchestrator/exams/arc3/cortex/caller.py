"""Calls to the model, each within the input limit and the episode's quotas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from echo_core.digests import digest
from echo_core.messages import Failed, Message, Sha256
from echo_core.relay import Answered, Chat, Counted, Model, RelayClient, Turn, Usage
from echo_orchestrator.exams.arc3.cortex.effects import Effects
from echo_orchestrator.exams.arc3.cortex.gauge import Gauge
from echo_orchestrator.exams.arc3.cortex.room import LEAST_TOKENS, Room
from echo_orchestrator.exams.arc3.world import Over

TOO_LONG = "context_overflow"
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
    def __init__(self, model: Model, room: Room, effects: Effects) -> None:
        self.tokens = 0
        self.too_long = 0
        """The prompts that the provider refused, and that were shortened."""
        self.room = room
        self._model, self._effects = model, effects
        self._planned = room
        self._gauge = Gauge()
        self._calls = 0
        self._evicted = 0
        self._written = 0

    @property
    def paced(self) -> Room:
        """For what goes into the next prompt, and cannot be evicted from it."""
        limit = self.room.paced(self._calls, self.tokens, self._written)
        return replace(
            self.room, input_tokens=max(limit, min(LEAST_TOKENS, self.room.input_tokens))
        )

    async def ask(self, prompt: Callable[[int], Sequence[Turn]]) -> Said:
        """`prompt` is told how many of the oldest turns to leave out."""
        quotas = self.room.quotas
        if self._calls >= quotas.max_calls:
            raise Over("calls", f"All {quotas.max_calls:,} calls are spent.")
        key = call_key(self._effects.key, self._calls + 1)
        while True:
            chat, read = await self._fit(prompt)
            if self.tokens + (worst := read + chat.max_tokens) > quotas.max_tokens:
                raise Over(
                    "tokens", f"The next call could take {worst:,} tokens, more than are left."
                )
            smaller = self.room.after_refusal(read, evictable=self._evicted < self._calls)
            heeded = {TOO_LONG} if smaller else set()
            done = await self._effects.context.ask(key, chat, heeded=heeded)
            if not (smaller and isinstance(done.outcome, Failed) and done.outcome.cause in heeded):
                break
            self._effects.charge(done)
            self.room, self.too_long = smaller, self.too_long + 1
        self._calls += 1
        usage = done.outcome if isinstance(done.outcome, Usage) else Usage()
        reported = self._gauge.learn(chat, usage.input_tokens)
        # No prompt is empty, so a count of zero is a server that does not count.
        known = usage.input_tokens and usage.output_tokens is not None
        written = min(usage.output_tokens or 0, chat.max_tokens) if known else chat.max_tokens
        self._written += written
        self.tokens += (reported or read) + written
        reply = self._effects.book(done)
        text = reply.text if isinstance(reply, Answered) else reply.partial_text
        return Said(text, not isinstance(reply, Answered), reported or read, self._evicted)

    async def _fit(self, prompt: Callable[[int], Sequence[Turn]]) -> tuple[Chat, int]:
        """An evicted turn stays out, so a turn costs about two counts."""
        limit = self.room.paced(self._calls, self.tokens, self._written)
        chat, tokens = await self._count(tuple(prompt(self._evicted)))
        if tokens > limit and not self._model.counts_tokens:
            limit = self.room.evicted_to(limit)
        while tokens > limit and self._evicted < self._calls:
            self._evicted += 1
            chat, tokens = await self._count(tuple(prompt(self._evicted)))
        # The lower limits are thrift and guesses, which never end an episode.
        if tokens > (most := self._planned.input_tokens):
            verb = "take" if self._model.counts_tokens else "take about"
            fixed = self.room.quotas.max_input_tokens
            setting = (
                "the plan's max_input_tokens" if fixed else "the model's window or context_tokens"
            )
            raise Over(
                "context",
                f"The rules, notes, frame and last feedback {verb} {tokens:,} tokens, and a call "
                f"may read {most:,}. Raise {setting}, and start a new run.",
            )
        return chat, tokens

    async def _count(self, messages: tuple[Turn, ...]) -> tuple[Chat, int]:
        chat = Chat(model=self._model, messages=messages, max_tokens=self.room.output_tokens)
        if not self._model.counts_tokens:
            return chat, self._gauge.estimate(chat)
        counted = await self._effects.once(
            f"count/{self._calls + 1}/{self._evicted}",
            _Count(chat_sha256=digest(chat)),
            lambda: self._effects.context.services[RelayClient].count(chat),
            COUNTED,
            account="the tokenizer",
        )
        return chat.model_copy(update={"ids_sha256": counted.ids_sha256}), counted.tokens
