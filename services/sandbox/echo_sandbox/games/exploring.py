"""An explorer's episode, recorded outside its process, so that a fault loses nothing."""

import contextlib
import functools
import hashlib
from importlib import metadata

import numpy as np

from echo_core.film import Film
from echo_core.games import Action, Explored, Solo
from echo_sandbox.games.process import Fault, Process
from echo_sandbox.games.wire import Acting, Finished, Seen, line


class _Recording:
    def __init__(self, *, film: bool) -> None:
        self.actions: list[Action] = []
        self.level_ends: list[int] = []
        self.changes: list[int] = []
        self.won = False
        self.trace = hashlib.sha256()
        self.film = Film() if film else None
        self._frame = b""

    def act(self, acting: Acting) -> None:
        self.actions.append(acting.action)
        self.trace.update(line(acting))

    def see(self, seen: Seen) -> None:
        frame = seen.frame()
        if self._frame:
            changed = np.frombuffer(frame, np.uint8) != np.frombuffer(self._frame, np.uint8)
            self.changes.append(int(np.count_nonzero(changed)))
        self._frame = frame
        self.level_ends += [len(self.actions)] * (seen.levels - len(self.level_ends))
        self.won = seen.state == "WIN"
        self.trace.update(line(seen))
        if self.film:
            self.film.add(frame, len(self.actions), seen.levels)


async def explore(process: Process, solo: Solo) -> Explored:
    recording = _Recording(film=solo.film)
    finished, fault = None, None
    with contextlib.closing(await process.start(solo.seed, solo.explorer, solo.max_actions)):
        try:
            finished = await _follow(process, recording, solo.max_actions)
        except Fault as error:
            fault = str(error)
    return Explored(
        actions=tuple(recording.actions),
        level_ends=tuple(recording.level_ends),
        changes=tuple(recording.changes),
        won=recording.won,
        fault=fault,
        trace_sha256=recording.trace.hexdigest(),
        sdk_score=finished.sdk_score if finished else None,
        memory=finished.memory if finished else {},
        film=recording.film.shots() if recording.film else (),
        libraries=_libraries(),
    )


async def _follow(process: Process, recording: _Recording, max_actions: int) -> Finished:
    recording.see(await process.see())
    while isinstance(said := await process.choice(), Acting):
        if len(recording.actions) == max_actions:
            raise Fault(f"The explorer went past its {max_actions} actions.")
        recording.act(said)
        recording.see(await process.see())
    return said


@functools.cache
def _libraries() -> dict[str, str]:
    return {name: metadata.version(name) for name in ("arc-agi", "arcengine", "numpy", "scipy")}
