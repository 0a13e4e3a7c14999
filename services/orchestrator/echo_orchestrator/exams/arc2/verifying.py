"""ECHO's check of a program against the solved examples, and what it tells the model."""

from collections.abc import Sequence

from echo_core.grids import Grid
from echo_core.sandbox import Transformed
from echo_orchestrator.exams.arc2.records import Pair
from echo_orchestrator.report.text import counted

CELLS_NAMED = 12


def faults(examples: Sequence[Pair], ran: Transformed) -> list[str]:
    """One line for each example that the program does not reproduce. None at all verifies it."""
    if ran.status == "rejected":
        return [f"It was refused before it ran. {ran.message}"]
    found = []
    for number, (pair, grid, fault) in enumerate(
        zip(examples, ran.outputs, ran.faults, strict=True), 1
    ):
        if grid != pair.output:
            cause = fault or ran.message if grid is None else _difference(grid, pair.output)
            found.append(f"Example {number}: {cause}")
    return found


def shape(grid: Grid) -> tuple[int, int]:
    return len(grid), len(grid[0])


def differing(grid: Grid, gold: Grid) -> list[tuple[int, int]]:
    """The cells that differ between two grids of one shape."""
    return [
        (r, c) for r, row in enumerate(gold) for c, cell in enumerate(row) if grid[r][c] != cell
    ]


def _difference(grid: Grid, gold: Grid) -> str:
    if shape(grid) != shape(gold):
        said = "wrong shape: it returned {}x{}, and the output is {}x{} (rows x columns)."
        return said.format(*shape(grid), *shape(gold))
    cells = differing(grid, gold)
    named = "; ".join(
        f"row {r}, column {c} is {grid[r][c]} and should be {gold[r][c]}"
        for r, c in cells[:CELLS_NAMED]
    )
    more = f"; and {len(cells) - CELLS_NAMED} more" if len(cells) > CELLS_NAMED else ""
    return f"{counted(len(cells), 'wrong cell')}: {named}{more}."
