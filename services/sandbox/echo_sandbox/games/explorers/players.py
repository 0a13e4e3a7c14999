"""The explorers by name. Each is seeded, and gives the same actions for the same frames."""

from echo_core.games import Explorer
from echo_sandbox.games.explorers.baseline import Baseline
from echo_sandbox.games.explorers.explorer import Echo, Faculties
from echo_sandbox.games.explorers.player import Player, RandomPlayer


def new_player(explorer: Explorer, seed: int) -> Player:
    if explorer == Explorer.RANDOM:
        return RandomPlayer(seed)
    if explorer == Explorer.V2:
        return Baseline(seed)
    faculties = Faculties(
        planner=explorer != Explorer.NO_PLANNER,
        memory=explorer != Explorer.NO_MEMORY,
        boundary=explorer != Explorer.NO_BOUNDARY,
    )
    return Echo(seed, faculties)
