"""The operator's policy."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import Field, StrictBool, ValidationError

from echo_core.errors import InputError
from echo_core.messages import Message, describe

MAX_POLICY_BYTES = 2**20

Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class Policy(Message):
    stop: StrictBool = False
    deny: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    checks: dict[str, Annotated[tuple[Word, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )


def read_policy(path: Path) -> Policy:
    """No file means no checks and no exceptions."""
    try:
        if path.stat().st_size > MAX_POLICY_BYTES or not path.is_file():
            raise ValueError("it must be a file of at most 1 MiB")
        return Policy.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return Policy()
    except ValidationError as error:
        cause = describe(error).replace("a valid tuple", 'a list, such as ["pytest", "-q"]')
    except UnicodeError:
        cause = "it is not saved as UTF-8"
    except (OSError, ValueError, RecursionError) as error:
        cause = str(error)
    raise InputError(f"Cannot use the policy {path}: {cause}. Correct it; see docs/guard.md.")
