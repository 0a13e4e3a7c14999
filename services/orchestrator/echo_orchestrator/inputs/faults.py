"""Says where in a user's file a fault lies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from echo_core.errors import InputError

NAMED_FAULTS = 50


@contextmanager
def located(place: object, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        where = place if line is None else f"{place}, line {line}"
        raise InputError(f"{where}: {error}") from error


def faulty(path: Path, faults: Sequence[str]) -> InputError:
    lines = [f"{path}, {fault}" for fault in faults[:NAMED_FAULTS]]
    if more := len(faults) - len(lines):
        lines.append("1 more fault follows." if more == 1 else f"{more:,} more faults follow.")
    return InputError("\n".join(lines))
