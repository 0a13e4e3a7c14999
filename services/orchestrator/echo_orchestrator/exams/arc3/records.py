"""A game with a seed, and all that one player did with it."""

from decimal import Decimal
from typing import Literal

from pydantic import Field, JsonValue

from echo_core.games import Action, Game, Seed, Shot
from echo_core.messages import Message, Usd
from echo_orchestrator.fields import omitted_at


class Item(Message):
    game: Game
    seed: Seed

    @property
    def id(self) -> str:
        return f"{self.game.id}/{self.seed}"


class Event(Message):
    """Something that ECHO observed during a turn: a line of `thought.jsonl`."""

    kind: Literal["action", "read", "hypothesis", "refused"]
    detail: dict[str, JsonValue]


class Turn(Message):
    """One call to the model, and what came of it."""

    context_tokens: int
    """Of its prompt: as counted or reported, or else as estimated."""
    evicted: int = 0
    """Earlier turns that did not fit in its prompt."""
    reply: str
    status: str
    """The sandbox's, or else `acted`, `unreadable` or `cut_off`."""
    feedback: str
    """What the model is told of it."""
    actions: int
    """Taken so far in the episode, this turn's included."""
    events: tuple[Event, ...] = ()


Ending = Literal["won", "levels", "actions", "calls", "tokens", "time", "context", "error"]


class Episode(Message):
    actions: tuple[Action, ...]
    level_ends: tuple[int, ...]
    """How many actions had been taken when each level was completed."""
    changes: tuple[int, ...]
    """For each action that was answered, the pixels that changed."""
    ending: Ending
    """The win, or the limit that came first."""
    error: str | None = None
    """Why it was cut short by no fault of its player: a game, a call or a service failed."""
    memory: dict[str, int] = Field(default_factory=dict)
    turns: tuple[Turn, ...] = ()
    facts: tuple[str, ...] = ()
    """The hypotheses that acting confirmed."""
    tokens: int = 0
    input_limit: int | None = omitted_at(None)
    """What the model's window left for a prompt in the end, where the plan sets no limit."""
    too_long: int = omitted_at(0)
    """Prompts that the provider refused. Each lowered the limits for the rest of the episode."""
    cost_usd: Usd = Decimal(0)
    film: tuple[Shot, ...] = ()
    layers: tuple[str, ...] = ()
    """Those of the sandbox around its programs."""
    score: float | None = None
    """The official one, 0 to 100. None until the grader has seen it."""
    level_scores: tuple[float, ...] = ()
    """What the score was after each level."""

    @property
    def truncated(self) -> int:
        return sum(turn.status == "cut_off" for turn in self.turns)

    def until(self, actions: int) -> "Episode":
        """Its levels and score as they stood after that many actions."""
        ends = tuple(end for end in self.level_ends if end <= actions)
        if ends == self.level_ends:
            return self
        score = max(self.level_scores[: len(ends)], default=0)
        return self.model_copy(update={"level_ends": ends, "score": score})


class Record(Message):
    """One line of `records.jsonl`. With no model, it holds the explorers."""

    model: str | None
    item: Item
    arms: dict[str, Episode]
