"""ARC's grids, and what can be wrong with one."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from echo_core.grid_faults import fault_in

__all__ = ["Grid", "fault_in"]


def _checked(value: Any) -> tuple[tuple[int, ...], ...]:
    if fault := fault_in(value):
        raise ValueError(f"the grid {fault}")
    return tuple(map(tuple, value))


Grid = Annotated[tuple[tuple[int, ...], ...], BeforeValidator(_checked)]
