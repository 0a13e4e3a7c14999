"""What can be wrong with a grid. It imports nothing, so the sandbox's parent stays small."""

MAX_SIDE = 30
COLOURS = 10


def fault_in(value: object) -> str | None:
    """Why `value` is no grid, to follow "the grid". Rows and columns count from 0."""
    if not isinstance(value, list | tuple):
        return f"is {_named(value)}, not a list of rows"
    if not value:
        return "is empty: it has no rows"
    if len(value) > MAX_SIDE:
        return f"is oversized: it has {len(value):,} rows, and at most {MAX_SIDE} are allowed"
    for r, row in enumerate(value):
        if not isinstance(row, list | tuple):
            return f"has {_named(row)} as row {r}, not a list of cells"
        if not row:
            return f"is empty in row {r}, which has no cells"
        if len(row) > MAX_SIDE:
            return (
                f"is oversized: row {r} has {len(row):,} cells, and at most {MAX_SIDE} are allowed"
            )
        if len(row) != len(value[0]):
            return f"is ragged: row {r} is {len(row)} long, and row 0 is {len(value[0])} long"
        for c, cell in enumerate(row):
            if type(cell) is not int:
                return f"has a non-integer cell at row {r}, column {c}: {_named(cell)}"
            if not 0 <= cell < COLOURS:
                return f"has {_named(cell)} at row {r}, column {c}, and colours are 0 to 9"
    return None


def _named(value: object) -> str:
    if isinstance(value, int) and abs(value) >= 10**20:
        return "a huge number"
    if value is None or isinstance(value, int | float | str):
        return f"{value!r:.24}"
    return f"a {type(value).__name__:.24}"
