"""What I control: the parts that keys move, followed over all actions."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from echo_core.games import CLICK, RESET
from echo_orchestrator.exams.arc3.api.effects import Effect
from echo_orchestrator.exams.arc3.api.sight import Box, Mask, Motion, Pair, Part, Scene

USUAL_MOVES = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}
MAX_TRACKS = 64
MOTIONS_KEPT = 9
UNDO = 7


def direction(shift: Pair) -> Pair:
    return (shift[0] > 0) - (shift[0] < 0), (shift[1] > 0) - (shift[1] < 0)


def _majority(shifts: list[Pair]) -> Pair:
    """Of equals the shortest, since a fall or a return to the start is longer than a step."""
    votes = Counter(shifts)
    return min(votes, key=lambda shift: (-votes[shift], abs(shift[0]) + abs(shift[1])))


@dataclass(eq=False, slots=True)
class Track:
    part: Part
    """Where it was last seen."""
    visible: bool = True
    history: dict[int, dict[int, Motion]] = field(default_factory=dict)
    """For each key, its latest motions by the number of the action."""
    follows_clicks: bool = False

    @property
    def moves(self) -> dict[int, Pair]:
        return {
            key: _majority([motion.shift for motion in seen.values()])
            for key, seen in sorted(self.history.items())
        }

    @property
    def times(self) -> set[int]:
        return {time for seen in self.history.values() for time in seen}

    @property
    def influence(self) -> int:
        """Above 0 where the key decides the way. What drifts goes one way under several keys."""
        ways = Counter(map(direction, self.moves.values()))
        return sum(1 if keys == 1 else -1 for keys in ways.values())

    def goes_with(self, lead: "Track") -> bool:
        """On most of its moves and the same way, unlike a pushed box or a mirror image."""
        moves = lead.moves
        same = all(direction(by) == direction(moves.get(key, by)) for key, by in self.moves.items())
        return same and 3 * len(self.times & lead.times) > 2 * len(lead.times)

    def rank(self) -> tuple[int, ...]:
        usual = sum(USUAL_MOVES.get(key) == direction(by) for key, by in self.moves.items())
        return self.influence + usual, len(self.times), self.part.size


@dataclass(frozen=True, slots=True)
class Body:
    parts: list[Part]
    moves: dict[int, Pair]
    """Of the whole, whose parts may shift by other amounts as it turns."""

    @property
    def box(self) -> Box:
        return Box.around(part.box for part in self.parts)

    @property
    def mask(self) -> Mask:
        mask: Mask = np.logical_or.reduce([part.mask for part in self.parts])
        return mask


class Agency:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._time = 0

    def candidates(self) -> list[Track]:
        """The likeliest first."""
        seen = [t for t in self._tracks if t.visible and (t.history or t.follows_clicks)]
        return sorted(seen, key=Track.rank, reverse=True)

    def body(self) -> Body | None:
        tracks = self.candidates()
        if not tracks or tracks[0].rank()[0] <= 0:
            return None
        lead, *others = tracks
        fellows = [track for track in others if track.goes_with(lead)]
        members = [lead]
        while near := [
            track
            for track in fellows
            if track not in members and any(track.part.box.gap(m.part.box) <= 0 for m in members)
        ]:
            members += near
        moves = lead.moves
        for key in moves:
            histories = [member.history.get(key, {}) for member in members]
            shifts = [
                Box.around(seen[time].old.box for seen in histories).shift_to(
                    Box.around(seen[time].new.box for seen in histories)
                )
                for time in histories[0]
                if all(time in seen for seen in histories)
            ]
            moves[key] = _majority(shifts) if shifts else moves[key]
        moves = {key: shift for key, shift in moves.items() if shift != (0, 0)}
        return Body([member.part for member in members], moves) if moves else None

    def learn(self, effect: Effect) -> None:
        self._time += 1
        action = effect.action
        owners = {track.part: track for track in self._tracks if track.visible}
        for motion in effect.moved:
            pointed = action.id == CLICK and motion.new.box.holds((action.row, action.column))
            keyed = action.id not in (RESET, CLICK, UNDO)
            track = owners.get(motion.old)
            if track is None and (keyed or pointed):
                track = self._adopt(motion.old)
            if track is None:
                continue
            track.part, track.visible = motion.new, True
            track.follows_clicks |= pointed
            if keyed and not effect.fatal:
                seen = track.history.setdefault(action.id, {})
                seen[self._time] = motion
                if len(seen) > MOTIONS_KEPT:
                    del seen[min(seen)]
        self._find_again(effect.after)

    def _adopt(self, part: Part) -> Track:
        for track in self._tracks:
            if not track.visible and track.part.kind == part.kind:
                return track
        if len(self._tracks) == MAX_TRACKS:
            self._tracks.remove(min(self._tracks, key=lambda track: (track.visible, track.rank())))
        self._tracks.append(Track(part))
        return self._tracks[-1]

    def _find_again(self, scene: Scene) -> None:
        """After a restart or a new level. Among more look-alikes, a track waits until it moves."""
        present = set(scene.parts)
        lost = [t for t in self._tracks if not (t.visible and t.part in present)]
        taken = {track.part for track in self._tracks if track not in lost}
        for track in lost:
            kind, box = track.part.kind, track.part.box
            alike = [part for part in scene.parts if part.kind == kind and part not in taken]
            if len(alike) > sum(other.part.kind == kind for other in lost):
                alike = [part for part in alike if track.visible and part.box.gap(box) < 0]
            track.visible = bool(alike)
            if alike:
                track.part = alike[int(np.argmin([box.distance(part.box) for part in alike]))]
                taken.add(track.part)
