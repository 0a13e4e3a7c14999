"""A program or a grid, read from a reply as models really write them. Nothing is ever run."""

from dataclasses import dataclass

from echo_core.grids import Grid
from echo_orchestrator.exams.arc2.reply_grids import final_grid
from echo_orchestrator.exams.arc2.reply_programs import final_program
from echo_orchestrator.inputs.fences import split_fences


@dataclass(frozen=True)
class Unreadable:
    fault: str
    """A sentence that names it."""


def read_program(reply: str) -> str | None:
    """The last `transform` and all that it needs, even if its syntax is broken."""
    return final_program(split_fences(reply))


def read_grid(reply: str) -> Grid | Unreadable:
    """The final answer. An earlier grid never stands in for a faulty one."""
    found = final_grid(split_fences(reply))
    return Unreadable(found) if isinstance(found, str) else found
