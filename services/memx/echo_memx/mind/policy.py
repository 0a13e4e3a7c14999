"""The protocol's base policy. No tie is broken by an id's value."""

from typing import NamedTuple

from echo_memx.mind.beliefs import Beliefs, Choices, Menu
from echo_memx.mind.memory import Memory, Recall
from echo_memx.mind.sight import Sight
from echo_memx.mind.terms import Act, Body, Observation, Outcome, Primitive

DOING = {Act.ENTER: Primitive.FORWARD, Act.PICK: Primitive.PICK, Act.TOGGLE: Primitive.TOGGLE}


class Habits(NamedTuple):
    opening_turn: bool
    excuses_changed_cells: bool = False
    """Forget an attempt that did nothing because something else got to the cell first."""
    improved: bool = False
    """Act by the improved policy, which writes to no memory."""


class Policy:
    """One episode. With `student`, every attempt is also written to that memory."""

    def __init__(
        self,
        body: Body,
        first: Observation,
        recall: Recall,
        habits: Habits,
        student: Memory | None = None,
    ) -> None:
        self.beliefs = Beliefs(recall)
        self._body = body
        self._habits = habits
        self._student = student
        self._seen = first
        self._sight = Sight(body, first.board, first.position)
        self._geometry = self._sight.geometry
        self._menus: dict[bool, Menu] = {}
        self._opening = habits.opening_turn and body.turns
        self._act: Act | None = None
        self._target: int | None = None
        recall.begin(self._sight.signatures)

    def choose(self) -> int:
        self._act = self._target = None
        if self._opening:
            self._opening = False
            return Primitive.LEFT
        return self._decide()

    def _decide(self) -> int:
        for doubting in (False, True):
            if step := self._search(self._menu(doubting)):
                direction, act = step
                if act is Act.PICK and self._seen.held:
                    return self._put_down()
                return self._towards(direction, act)
        return self._put_down() if self._seen.held else self._wait()

    def _wait(self) -> int:
        if self._body.turns:
            return Primitive.LEFT
        ground = self._cells(self._menu(False).passable)
        return self._towards(self._geometry.direction(self._seen.position, ground) or 0, Act.ENTER)

    def observe(self, now: Observation) -> Outcome | None:
        """Takes in what the last primitive did. Turns and drops have no outcome."""
        before, self._seen = self._seen, now
        came = None
        if self._act is not None and self._target is not None:
            came = _outcome(self._act, self._target, before, now)
            interfered = (
                came is Outcome.NOOP and now.board[self._target] != before.board[self._target]
            )
            if not (interfered and self._habits.excuses_changed_cells):
                self._learn(before.board[self._target], self._act, before.held, came)
        if self._sight.update(now.board, self._target) or now.held != before.held:
            self._rethink()
        return came

    def _learn(self, label: int, act: Act, held: int, came: Outcome) -> None:
        hand = held if act is Act.TOGGLE else 0
        if self._student:
            self._student.record(label, self._sight.signatures[label], act, hand, came)
            self.beliefs.asked.clear()
        if self.beliefs.note((label, act, hand), came) or self._student:
            self._rethink()

    def _rethink(self) -> None:
        self._menus.clear()

    def _menu(self, doubting: bool) -> Menu:
        if doubting not in self._menus:
            self._menus[doubting] = self.beliefs.menu(
                self._sight.signatures,
                self._seen.held,
                has_hands=self._body.has_hands,
                doubting=doubting,
            )
        return self._menus[doubting]

    def _cells(self, labels: list[int]) -> int:
        cells = 0
        for label in labels:
            cells |= self._sight.cells[label]
        return cells

    def _search(self, menu: Menu) -> tuple[int, Act] | None:
        """The next direction and act on the way to the best candidate, if one can be reached."""
        beside = self._geometry.beside
        sure = self._cells([label for _, labels in menu.sure for label in labels])
        unsure = self._cells([label for _, labels in menu.open_questions for label in labels])
        unvisited = self._cells(menu.passable) & ~(1 << self._seen.position)
        rings = [1 << self._seen.position]
        nearest: tuple[int, int] | None = None
        while rings[-1] and (sure or (unsure and not nearest)):
            within_reach = beside(rings[-1])
            if found := within_reach & sure:
                return self._first_step(rings, menu.sure, found & -found)
            if not nearest and within_reach & unsure:
                nearest = len(rings), within_reach
            rings.append(within_reach & unvisited)
            unvisited ^= rings[-1]
        return nearest and self._first_step(rings[: nearest[0]], menu.open_questions, nearest[1])

    def _first_step(self, rings: list[int], choices: Choices, cells: int) -> tuple[int, Act]:
        act, found = next((a, hit) for a, labels in choices if (hit := self._cells(labels) & cells))
        way = found & -found  # the first in reading order
        for back, ring in enumerate(rings[:0:-1]):
            way = self._geometry.beside(way) & ring
            if not back:  # of equally near places to stand, the last in reading order
                way = 1 << way.bit_length() - 1
        direction = self._geometry.direction(self._seen.position, way) or 0
        return direction, act if len(rings) == 1 else Act.ENTER

    def _put_down(self) -> int:
        """On the commonest passable id. Ties favour the starting one, then the earlier cell."""
        cells = self._sight.cells
        ground = max(
            self._menu(False).passable,
            key=lambda label: (cells[label].bit_count(), label == self._sight.home, -cells[label]),
            default=0,
        )
        direction = self._geometry.direction(self._seen.position, cells.get(ground, 0))
        return Primitive.LEFT if direction is None else self._towards(direction, None)

    def _towards(self, direction: int, act: Act | None) -> int:
        """One primitive: a turn, or else the act. No act means to drop."""
        if self._body.turns and (turn := (direction - self._seen.heading) % 4):
            return Primitive.RIGHT if turn == 1 else Primitive.LEFT
        self._act, self._target = act, self._seen.position + self._geometry.steps[direction]
        if not self._body.turns:
            return direction
        return Primitive.DROP if act is None else DOING[act]


def _outcome(act: Act, target: int, before: Observation, now: Observation) -> Outcome:
    if now.reward > 0:
        return Outcome.GOAL
    if now.terminated:
        return Outcome.HURT
    if act is Act.ENTER and now.position != before.position:
        return Outcome.PASS
    if act is Act.PICK and now.held != before.held:
        return Outcome.PICK
    if act is Act.TOGGLE and now.board[target] != before.board[target]:
        return Outcome.OPEN
    return Outcome.NOOP
