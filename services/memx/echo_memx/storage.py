"""A memory as a file: append-only JSON Lines, hash-chained, a line for each training episode."""

from functools import lru_cache

from pydantic import TypeAdapter, ValidationError

from echo_core.chain import Chain
from echo_core.digests import sha256
from echo_core.errors import AuditError, InputError
from echo_memx.mind.memory import Key
from echo_memx.mind.terms import Outcome

Increments = list[tuple[Key, Outcome, int]]
_Six = tuple[int, int, int, int, int, int]
INCREMENTS = TypeAdapter(list[tuple[_Six, Outcome, int]])
NAME = "the memory"


def line(chain: Chain, family: str, seed: int, increments: Increments) -> str:
    rows = [[list(key), outcome.value, count] for key, outcome, count in increments]
    return chain.extend({"family": family, "seed": seed}, rows).decode()


@lru_cache(maxsize=64)
def read(lines: str, frozen_sha256: str | None) -> Increments:
    """Refuses a memory that is not, byte for byte, the one that was frozen."""
    chain = Chain(NAME)
    try:
        rows = [row for text in lines.splitlines() for row in chain.follow(text.encode())["body"]]
        increments: Increments = list(INCREMENTS.validate_python(rows))
    except AuditError as error:
        raise InputError(f"The memory was edited: {error} Train it again.") from error
    except (ValidationError, TypeError) as error:
        raise InputError("These lines are not a memory. Send what /v1/train gave.") from error
    if (found := sha256(lines.encode())) != frozen_sha256:
        raise InputError(
            f"The memory's sha256 is {found}, not the frozen {frozen_sha256}. "
            "Use the memory that was frozen, or start a new run."
        )
    return increments
