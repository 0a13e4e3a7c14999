"""What the improved policy finds worth doing, wherever on the board it is."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from echo_memx.mind.beliefs import Beliefs, Choices
from echo_memx.mind.terms import Act, Outcome, Signature

MAY_OPEN = (None, Outcome.OPEN)


class Agenda(NamedTuple):
    passable: list[int]
    portable: list[int]
    sure: Choices
    open_questions: Choices
    tools: list[tuple[int, int]]
    """Each portable id, with a fixed one that it may open."""
    feared: list[tuple[Act, int]]
    """What is only remembered to hurt. What moves is left out: it can be waited for."""


def draw_up(
    beliefs: Beliefs,
    signatures: Mapping[int, Signature],
    held: int,
    opened: Collection[int],
    *,
    has_hands: bool,
    doubting: bool,
) -> Agenda:
    """`opened` are the ids that the agent's own toggles have left behind."""
    tried = beliefs.tried

    def believe(label: int, act: Act, hand: int = 0) -> Outcome | None:
        return beliefs.expect((label, signatures[label], act, hand), doubting=doubting)

    enter = {label: believe(label, Act.ENTER) for label in signatures}
    passable = [label for label in signatures if enter[label] is Outcome.PASS]
    pick = {
        label: believe(label, Act.PICK)
        for label in signatures
        # What moves is gone before a hand gets there, and chasing it has no end.
        if has_hands and label not in passable and not signatures[label].moves
    }
    portable = [label for label in pick if pick[label] is Outcome.PICK]
    unlifted = [label for label in portable if (label, Act.PICK, 0) not in tried]
    inert = {trial[0] for trial in tried if (trial[1], tried[trial]) == (Act.TOGGLE, Outcome.NOOP)}

    def may_toggle(label: int) -> bool:
        """A toggle can destroy what should have been lifted, or shut what was just opened."""
        if label in portable:
            return label not in unlifted and label not in inert
        walked_into = (label, Act.ENTER, 0) in tried
        return pick[label] in (Outcome.NOOP, Outcome.HURT) and (walked_into or label not in opened)

    toggle = {label: believe(label, Act.TOGGLE, held) for label in pick if may_toggle(label)}
    expected = {Act.ENTER: enter, Act.PICK: pick, Act.TOGGLE: toggle}

    def where(act: Act, *outcomes: Outcome | None) -> list[int]:
        return [label for label, came in expected[act].items() if came in outcomes]

    return Agenda(
        passable,
        portable,
        sure=[(act, where(act, Outcome.GOAL)) for act in Act],
        open_questions=[
            (Act.ENTER, where(Act.ENTER, None)),
            (Act.PICK, where(Act.PICK, None) + unlifted),
            (Act.TOGGLE, where(Act.TOGGLE, *MAY_OPEN)),
        ],
        tools=[
            (tool, fixed)
            for tool in portable
            for fixed in toggle
            if fixed not in portable
            and believe(fixed, Act.TOGGLE, tool) in (*MAY_OPEN, Outcome.GOAL)
        ],
        feared=[
            (act, label)
            for act in Act
            for label in where(act, Outcome.HURT)
            if not signatures[label].moves
        ],
    )
