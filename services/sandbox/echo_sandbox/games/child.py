"""A game's process. It takes the service's actions, or lets an explorer play."""

import resource
import socket
import sys

from echo_core.gate import why_blocked
from echo_sandbox.games.confinement import Confinement
from echo_sandbox.games.engine import Engine, Misbehaved
from echo_sandbox.games.explorers.player import Player
from echo_sandbox.games.explorers.players import new_player
from echo_sandbox.games.wire import MAX_FAULT_CHARS, Acting, Failure, Finished, Opening, line

MEMORY_BYTES = 2 * 2**30


def run(service: socket.socket, confinement: Confinement) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    orders = service.makefile("rb")
    opening = Opening.model_validate_json(orders.readline())
    try:
        confinement.enter(opening.folder)
        engine = Engine(opening)
        service.sendall(line(engine.seen))
        if opening.explorer:
            player = new_player(opening.explorer, opening.seed)
            _explore(service, engine, player, opening.max_actions)
        for order in orders:
            engine.act(Acting.model_validate_json(order).action)
            service.sendall(line(engine.seen))
    except BaseException as error:
        what = _told(error).encode(errors="replace").decode()
        service.sendall(line(Failure(what=what[:MAX_FAULT_CHARS])))


def _explore(service: socket.socket, engine: Engine, player: Player, max_actions: int) -> None:
    for _ in range(max_actions):
        seen = engine.seen
        if seen.state == "WIN":
            break
        action = player.choose(engine.frame, seen.state, seen.levels, seen.available)
        if why := why_blocked(action, state=seen.state, available=seen.available):
            raise Misbehaved(f"chose what the gate blocks ({why})")
        service.sendall(line(Acting(action=action)))
        engine.act(action)
        service.sendall(line(engine.seen))
    service.sendall(line(Finished(sdk_score=engine.score(), memory=player.counts())))


def _told(error: BaseException) -> str:
    if isinstance(error, Misbehaved):
        return str(error)
    if isinstance(error, MemoryError):
        return f"needed more than {MEMORY_BYTES // 2**30} GiB of memory"
    return f"raised {type(error).__name__}: {error}".removesuffix(": ")
