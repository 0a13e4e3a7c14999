"""The file that `calibrate` writes. A frozen plan holds all of it."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from echo_core.digests import digest
from echo_core.errors import InputError
from echo_core.messages import Count, Message, Sha256, describe
from echo_orchestrator.inputs.texts import read_text


class Setting(Message):
    """What a promise rests on, in words that are equal where the thing is."""

    verifier: str
    models: tuple[str, ...]
    evidence: tuple[str, ...]
    prompts: tuple[str, ...]
    banks: tuple[str, ...]


class Calibration(Message):
    format: Literal[1] = 1
    verifier: str = Field(pattern=r"^[a-z0-9_][a-z0-9_.-]{0,63}$")
    threshold: float = Field(gt=0, le=1)
    max_wrong: float = Field(gt=0, lt=1)
    confidence: float = Field(gt=0, lt=1)
    judged_by: str
    """Whose word "wrong" is."""
    questions: Count
    """With one reply each, of which the threshold `accepted` some, and `wrong` ones among them."""
    accepted: Count
    wrong: Count
    setting: Setting
    report_sha256: Sha256
    """Of the run that it was made from."""
    marks: str
    """Of its questions, with spaces between them."""

    @property
    def promise(self) -> str:
        return (
            f"at most {self.max_wrong * 100:g}% of the answers that {self.verifier} accepts are "
            f"wrong, with {self.confidence * 100:g}% confidence, as judged by {self.judged_by}"
        )

    def as_file(self) -> bytes:
        fields = self.model_dump(mode="json")
        return json.dumps(fields | {"sha256": digest(fields)}, indent=2).encode() + b"\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        """Its digest shows an edit, after which it would promise what nobody tested."""
        way_on = "Name a file that `echo-exam calibrate` wrote."
        try:
            fields: Any = json.loads(read_text(path))
            found = cls.model_validate(fields, extra="ignore")
        except ValidationError as error:
            raise InputError(f"{path} is no calibration: {describe(error)}. {way_on}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is no calibration: it is not JSON. {way_on}") from error
        if fields.get("sha256") != digest(found.model_dump(mode="json")):
            raise InputError(
                f"{path} was changed after it was written, so its promise is void. Calibrate "
                "again, or set a threshold of your own with --threshold."
            )
        return found
