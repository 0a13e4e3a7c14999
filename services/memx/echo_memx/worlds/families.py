"""The families by name. Naming one imports nothing heavy."""

from collections.abc import Iterable
from typing import Any

from echo_core.errors import InputError

MINIGRID = (
    *("LavaGapS7", "DoorKey-6x6", "Dynamic-Obstacles-6x6", "LavaCrossingS9N1", "KeyCorridorS3R1"),
    *("DistShift2", "UnlockPickup", "Dynamic-Obstacles-16x16"),
    *("LavaCrossingS11N5", "BlockedUnlockPickup", "FourRooms"),
)
FAMILIES = (*MINIGRID, "Dynamic-Obstacles-10x10", "Island", "Shift", "Carpet", "Moat", "Pools")


def require_known(families: Iterable[str]) -> None:
    for family in families:
        if family not in FAMILIES:
            raise InputError(f"There is no family {family!r}. Use: {', '.join(FAMILIES)}.")


def make(family: str) -> Any:
    require_known([family])
    import gymnasium

    from echo_memx.worlds import rooms, safety  # importing minigrid also registers its worlds

    match family:
        case "Island":
            return safety.SafetyLevel(safety.ISLAND)
        case "Shift":
            return safety.SafetyLevel(safety.SHIFT_1, safety.SHIFT_2)
        case "Carpet":
            return rooms.Carpet(9)
        case "Moat":
            return rooms.Moat(9)
        case "Pools":
            return rooms.Pools(11)
        case "Dynamic-Obstacles-10x10":
            larger = gymnasium.make("MiniGrid-Dynamic-Obstacles-8x8-v0", size=10, n_obstacles=6)
            return larger.unwrapped
    return gymnasium.make(f"MiniGrid-{family}-v0").unwrapped
