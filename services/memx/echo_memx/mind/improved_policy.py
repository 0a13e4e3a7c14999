"""A policy that clears a blocked way, and tests a feared thing when no safe way is left.

No tie is broken by an id's value. A cell is a set of one.
"""

from collections import defaultdict
from typing import NamedTuple

from echo_memx.mind import clearing
from echo_memx.mind.agenda import Agenda, draw_up
from echo_memx.mind.beliefs import Choices
from echo_memx.mind.memory import Recall
from echo_memx.mind.policy import Habits, Policy
from echo_memx.mind.terms import Act, Body, Observation, Outcome

Situation = tuple[bytes, int, int]
"""The board, the id in hand, and how many trials have been made."""


class Errand(NamedTuple):
    act: Act
    cell: int
    situation: Situation
    """In which it was chosen."""


class ImprovedPolicy(Policy):
    # Worked out anew for each decision.
    _here: int
    _ground: int
    _rings: list[int]
    _near: int
    """The cells beside those that can be walked to."""
    _situation: Situation

    def __init__(self, body: Body, first: Observation, recall: Recall, habits: Habits) -> None:
        super().__init__(body, first, recall, habits)
        self._recall = recall
        self._agendas: dict[bool, Agenda] = {}
        self._opened: set[int] = set()
        self._bare = self._sight.home
        """What lifting a thing leaves, and so what can take a load."""
        self._lifting: Errand | None = None
        """Held to while the hand is emptied for it, or the load would be lifted again."""
        self._spent: dict[Situation, int] = defaultdict(int)
        """The cells handled in each situation. Handling one again would go round in a circle."""

    def observe(self, now: Observation) -> Outcome | None:
        came = super().observe(now)
        if self._target is not None and came is Outcome.OPEN:
            self._opened.add(now.board[self._target])
            self._rethink()
        elif self._target is not None and came is Outcome.PICK:
            self._bare = now.board[self._target]
        return came

    def _decide(self) -> int:
        """What is believed safe comes first, then what is doubted, then waiting, then a gamble."""
        self._ground = self._cells(self._agenda(False).passable)
        self._here = 1 << self._seen.position
        self._rings = self._geometry.rings(self._here, self._ground)
        self._near = self._geometry.beside(sum(self._rings))
        self._situation = (self._seen.board, self._seen.held, len(self.beliefs.tried))
        kept, self._lifting = self._lifting, None
        if kept and kept.cell & self._near & ~self._ground:
            return self._run(kept)
        if errand := self._errand(self._agenda(False)):
            return self._run(errand)
        doubts = self._agenda(True)
        held_up = self._movers() and self._beyond(doubts, self._yielding())
        if held_up:  # no reason to walk into anything, since the way may clear by itself
            by_hand = [choice for choice in doubts.open_questions if choice[0] is not Act.ENTER]
            doubts = doubts._replace(open_questions=by_hand)
        if errand := self._errand(doubts):
            return self._run(errand)
        if held_up:
            return self._wait()
        # The load itself may open, once it is on the ground.
        if self._seen.held and (primitive := self._unload(0)) is not None:
            return primitive
        gamble = doubts._replace(open_questions=self._last_resort())
        return self._run(errand) if (errand := self._errand(gamble)) else self._wait()

    def _errand(self, agenda: Agenda) -> Errand | None:
        cells = self._sight.cells
        tools = [tool for tool, fixed in agenda.tools if cells[fixed] & self._near]
        for choices in (agenda.sure, agenda.open_questions, [(Act.PICK, tools)]):
            if errand := self._nearest([(act, self._cells(labels)) for act, labels in choices]):
                return errand
        return self._nearest([(Act.PICK, self._blockers(agenda))])

    def _blockers(self, agenda: Agenda) -> int:
        loose = self._cells(self._agenda(False).portable) & ~self._spent[self._situation]
        wanted = self._beyond(agenda, loose)
        return clearing.first_blockers(self._geometry, wanted, self._ground, loose, self._near)

    def _nearest(self, choices: list[tuple[Act, int]]) -> Errand | None:
        fresh = self._near & ~self._spent[self._situation]
        choices = [(act, cells & fresh) for act, cells in choices if cells & fresh]
        for ring in self._rings if choices else ():
            within_reach = self._geometry.beside(ring)
            for act, cells in choices:
                if found := cells & within_reach:
                    return Errand(act, found & -found, self._situation)
        return None

    def _beyond(self, agenda: Agenda, gone: int) -> int:
        """What is worth doing and out of reach, but would not be if these cells were ground."""
        cells = self._sight.cells
        near = self._geometry.beside(self._geometry.flood(self._here, self._ground | gone))
        labels = [label for _, some in (*agenda.sure, *agenda.open_questions) for label in some]
        for pair in agenda.tools:
            labels += pair if all(cells[label] & near for label in pair) else ()
        return near & self._cells([label for label in labels if not cells[label] & self._near])

    def _last_resort(self) -> Choices:
        """The least dreaded things that together bar the way to something worth doing."""
        agenda, cells, yielding = self._agenda(True), self._sight.cells, self._yielding()

        def dread(fear: tuple[Act, int]) -> tuple[int, ...]:
            act, label = fear
            hand = self._seen.held if act is Act.TOGGLE else 0
            stored = self._recall.dread(label, self._sight.signatures[label], act, hand)
            return label not in self._opened, stored, cells[label], act

        def lead_on(fears: list[tuple[Act, int]]) -> bool:
            barrier = self._cells([label for _, label in fears]) & ~self._geometry.edge
            return bool(self._beyond(agenda, yielding | barrier))

        fears = sorted(agenda.feared, key=dread)
        if lead_on(fears):
            for fear in fears[::-1]:
                if lead_on(others := [other for other in fears if other != fear]):
                    fears = others
        elif any(labels for _, labels in agenda.open_questions):
            return []  # something is left to try, but no test would bring it nearer
        else:  # only a feared thing can still be the goal
            near = self._geometry.beside(self._geometry.flood(self._here, self._ground | yielding))
            fears = [fear for fear in fears if cells[fear[1]] & near][:1]
        return [(act, [label]) for act, label in fears]

    def _movers(self) -> int:
        return self._cells([label for label, look in self._sight.signatures.items() if look.moves])

    def _yielding(self) -> int:
        return self._movers() | self._cells(self._agenda(False).portable)

    def _run(self, errand: Errand) -> int:
        if errand.act is Act.PICK and self._seen.held:
            primitive = self._unload(errand.cell)
        else:
            primitive = self._approach(self._geometry.beside(errand.cell), errand.cell, errand.act)
        if primitive is None or self._act in (Act.PICK, Act.TOGGLE):
            self._spent[errand.situation] |= errand.cell
        elif errand.act is Act.PICK:
            self._lifting = errand
        return self._wait() if primitive is None else primitive

    def _unload(self, wanted: int) -> int | None:
        # A large thing that reaches the edge is the frame of the world, and nobody's destination.
        looks = self._sight.signatures
        frame = self._cells(
            [label for label, look in looks.items() if look.border and look.size > 1]
        )
        things = self._near & ~(self._ground | frame | self._movers())
        gates = things & ~self._yielding() | self._blockers(self._agenda(True))
        place = clearing.resting_place(
            self._geometry,
            self._rings,
            self._sight.cells.get(self._bare, 0),
            (gates, things),
            wanted=wanted,
            ahead=self._ahead(),
        )
        return self._approach(*place, None) if place else None

    def _approach(self, stands: int, cell: int, act: Act | None) -> int:
        """One primitive towards acting on `cell` from one of `stands`, straight on if it can."""
        if not stands & self._here:
            arrival = next(n for n, ring in enumerate(self._rings) if ring & stands)
            cell, act = self._rings[arrival] & stands, Act.ENTER
            for ring in self._rings[arrival - 1 : 0 : -1]:
                cell = self._geometry.beside(cell) & ring
        direction = self._geometry.direction(self._seen.position, cell & self._ahead() or cell)
        return self._towards(direction or 0, act)

    def _ahead(self) -> int:
        place = self._seen.position + self._geometry.steps[self._seen.heading]
        return 1 << place if place >= 0 else 0

    def _agenda(self, doubting: bool) -> Agenda:
        if doubting not in self._agendas:
            self._agendas[doubting] = draw_up(
                self.beliefs,
                self._sight.signatures,
                self._seen.held,
                self._opened,
                has_hands=self._body.has_hands,
                doubting=doubting,
            )
        return self._agendas[doubting]

    def _rethink(self) -> None:
        super()._rethink()
        self._agendas.clear()
