"""Which thing to lift out of a way, and where to put a load down, in sets of cells."""

from collections.abc import Iterator, Sequence

from echo_memx.mind.sight import Geometry


def first_blockers(geometry: Geometry, wanted: int, ground: int, loose: int, near: int) -> int:
    """Those of `near` that begin a way to `wanted` with the fewest loose things on it."""
    behind = wanted
    while True:
        behind = geometry.flood(behind, ground)
        blockers = geometry.beside(behind) & loose & ~behind
        if not blockers or blockers & near:
            return blockers & near
        behind |= blockers


def resting_place(
    geometry: Geometry,
    rings: list[int],
    bare: int,
    keep: Sequence[int],
    *,
    wanted: int,
    ahead: int,
) -> tuple[int, int] | None:
    """Where to stand, and the bare cell to fill: the nearest that is in the way of nothing.

    Failing that, the one that cuts off least of `keep`, whose first set matters most. It never
    cuts off `wanted`.
    """
    region, best = sum(rings), None
    keep = [cells & geometry.beside(region) for cells in (*keep, region)]
    for stand in (cell for ring in rings for cell in _each(ring)):
        spots = geometry.beside(stand) & bare & region
        for spot in (*_each(spots & ahead), *_each(spots & ~ahead)):
            left = geometry.flood(stand, region ^ spot)
            reach = geometry.beside(left) | stand
            if wanted & ~reach:
                continue
            # A passage that has a long way round is still a passage.
            close_by = geometry.beside(geometry.flood(stand, left & geometry.around(spot))) | stand
            detours = geometry.beside(spot) & ~close_by
            cost = [(cells & lost).bit_count() for lost in (~reach, detours) for cells in keep]
            if not any(cost):
                return stand, spot
            if not best or cost < best[0]:
                best = cost, (stand, spot)
    return best[1] if best else None


def _each(cells: int) -> Iterator[int]:
    while cells:
        yield (cell := cells & -cells)
        cells ^= cell
