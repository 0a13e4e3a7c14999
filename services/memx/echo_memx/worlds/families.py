"""The families by name. Naming one imports nothing heavy."""

from collections.abc import Iterable
from typing import Any

from echo_core.errors import InputError
from echo_core.suggestions import did_you_mean

SIZES = {
    "BlockedUnlockPickup": "",
    "DistShift": "1 2",
    "DoorKey-": "5x5 6x6 8x8 16x16",
    "Dynamic-Obstacles-": "5x5 6x6 8x8 16x16 Random-5x5 Random-6x6",
    "Empty-": "5x5 6x6 8x8 16x16 Random-5x5 Random-6x6",
    "FourRooms": "",
    "KeyCorridor": "S3R1 S3R2 S3R3 S4R3 S5R3 S6R3",
    "LavaCrossing": "S9N1 S9N2 S9N3 S11N5",
    "LavaGap": "S5 S6 S7",
    "LockedRoom": "",
    "Memory": "S7 S9 S11 S13 S13Random S17Random",
    "MultiRoom-": "N2-S4 N4-S5 N4-S5-v1 N6",
    "ObstructedMaze-": "1Dl 1Dlh 1Dlhb 2Dl 2Dlh 2Dlhb 1Q 2Q Full 2Dlhb-v1 1Q-v1 2Q-v1 Full-v1",
    "RedBlueDoors-": "6x6 8x8",
    "SimpleCrossing": "S9N1 S9N2 S9N3 S11N5",
    "Unlock": "",
    "UnlockPickup": "",
}
MINIGRID = tuple(kind + size for kind, sizes in SIZES.items() for size in sizes.split(" "))
"""MiniGrid's ids, without `MiniGrid-` and `-v0`."""
FAMILIES = (*MINIGRID, "Dynamic-Obstacles-10x10", "Island", "Shift", "Carpet", "Moat", "Pools")
REFUSED = {
    ("Fetch", "GoToDoor", "GoToObject", "PutNear", "BabyAI"): (
        "each world's goal is stated only in its mission text, which the agent never sees"
    ),
    ("Playground",): "it has no goal",
    ("WFC",): "it needs libraries that the kit does not install",
}


def require_known(families: Iterable[str]) -> None:
    for family in families:
        for kinds, why in REFUSED.items():
            if family.startswith(kinds):
                raise InputError(f"MEMORIA-X cannot use {family!r}: {why}. Name another family.")
        if family not in FAMILIES:
            raise InputError(
                f"There is no family {family!r}.{did_you_mean(family, FAMILIES)} "
                f"Use: {', '.join(FAMILIES)}."
            )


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
    name = f"MiniGrid-{family}" + ("" if family.endswith("-v1") else "-v0")
    # By its spec, since a name draws a warning when it has a later version.
    return gymnasium.make(gymnasium.spec(name)).unwrapped
