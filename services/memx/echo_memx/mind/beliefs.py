"""What the agent expects of each id in one episode, and what it therefore finds worth trying."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from echo_memx.mind.memory import Recall
from echo_memx.mind.terms import Act, Outcome, Signature

Trial = tuple[int, Act, int]
"""An id, an act, and the id in hand, which counts for TOGGLE only."""
Question = tuple[int, Signature, Act, int]
Choices = list[tuple[Act, list[int]]]
"""Acts, each with the ids to try it on, the best first."""


class Menu(NamedTuple):
    passable: list[int]
    sure: Choices
    """Believed to end the episode well."""
    open_questions: Choices


class Beliefs:
    def __init__(self, recall: Recall) -> None:
        self.asked: dict[Question, Outcome | None] = {}
        self.tried: dict[Trial, Outcome] = {}
        """The majority outcome of each trial of this episode."""
        self._recall = recall
        self._counts: dict[Trial, list[int]] = {}

    def note(self, trial: Trial, came: Outcome) -> bool:
        """Says whether a belief changed."""
        counts = self._counts.setdefault(trial, [0] * len(Outcome))
        counts[came] += 1
        before = self.tried.get(trial)
        if before is not came:
            self.tried[trial] = Outcome(counts.index(max(counts)))
        return self.tried[trial] is not before

    def expect(self, question: Question, *, doubting: bool) -> Outcome | None:
        """`doubting` sets aside whatever is only remembered, unless it is that something hurts."""
        label, _, act, hand = question
        if (label, act, hand) in self.tried:
            return self.tried[label, act, hand]
        if question not in self.asked:
            self.asked[question] = self._recall.answer(*question)
        answer = self.asked[question]
        return None if doubting and answer is not Outcome.HURT else answer

    def menu(
        self, signatures: Mapping[int, Signature], held: int, *, has_hands: bool, doubting: bool
    ) -> Menu:
        def believe(label: int, act: Act, hand: int = 0) -> Outcome | None:
            return self.expect((label, signatures[label], act, hand), doubting=doubting)

        expected = {Act.ENTER: {label: believe(label, Act.ENTER) for label in signatures}}
        passable = [label for label, came in expected[Act.ENTER].items() if came is Outcome.PASS]
        solid = [label for label in signatures if label not in passable] if has_hands else []
        expected[Act.PICK] = {label: believe(label, Act.PICK) for label in solid}
        expected[Act.TOGGLE] = {label: believe(label, Act.TOGGLE, held) for label in solid}

        def where(act: Act, outcome: Outcome | None) -> list[int]:
            return [label for label, came in expected[act].items() if came is outcome]

        def picked(label: int) -> bool:
            return (label, Act.PICK, 0) in self.tried

        def cannot_be_had(label: int) -> bool:
            return picked(label) or expected[Act.PICK][label] in (Outcome.NOOP, Outcome.HURT)

        def may_open_something(label: int) -> bool:
            others = (other for other in solid if other != label)
            return any(believe(o, Act.TOGGLE, label) in (None, Outcome.OPEN) for o in others)

        def those(act: Act, outcome: Outcome, test: Callable[[int], bool]) -> tuple[Act, list[int]]:
            return act, list(filter(test, where(act, outcome)))

        open_questions = [
            *((act, where(act, None)) for act in Act),
            those(Act.PICK, Outcome.PICK, lambda label: not picked(label)),
            those(Act.TOGGLE, Outcome.OPEN, cannot_be_had),
            those(Act.PICK, Outcome.PICK, may_open_something),
        ]
        sure = [(act, where(act, Outcome.GOAL)) for act in Act]
        return Menu(passable, [c for c in sure if c[1]], [c for c in open_questions if c[1]])
