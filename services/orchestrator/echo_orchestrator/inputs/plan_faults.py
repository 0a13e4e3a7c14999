"""Says what is wrong with a plan file in its writer's terms, and what was probably meant."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from echo_core.suggestions import did_you_mean

MAX_ENTRIES = 1000
MAX_DEPTH = 20
MAX_NUMBER = 2**53 - 1
SLIPPED = (
    "`{key}` stands below a table's header, so TOML puts it in `{table}`. "
    "Move it above the first [header]."
)

Place = Sequence[str | int]


def syntax(text: str, error: Exception) -> str:
    number = re.search(r"at line (\d+)", str(error))
    lines = text.rstrip().split("\n")
    line = lines[min(int(number[1]), len(lines)) - 1] if number else lines[-1]
    if re.search("[“”„‘’]", line):
        return 'That line has curly quotes. Type straight ones (").'
    if re.search("[\u00a0\u200b\u202f]", line):
        return "That line has a no-break or invisible space. Type it again."
    if "\\" in line:
        return "A backslash starts an escape. Write paths with /, or in 'single quotes'."
    return 'Write each line as key = value, with text in "quotes" and numbers like 1234.5.'


def oversized(value: object, place: Place = ()) -> Iterator[str]:
    if len(place) > MAX_DEPTH:
        yield f"`{place[0]}` is nested over {MAX_DEPTH} deep. Flatten it."
    elif isinstance(value, list | dict):
        if len(value) > MAX_ENTRIES:
            yield f"`{_dotted(place) or 'the plan'}` has over {MAX_ENTRIES:,} entries. Keep fewer."
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from oversized(inner, (*place, key))
    elif isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
        yield f"`{_dotted(place)}` is no usable number. Write one below {MAX_NUMBER:.0e}."


def slipped(fields: Mapping[str, Any], key: str) -> str | None:
    """Explains a key of the top level that stands as text in a table."""
    for table, value in fields.items():
        for entry in value if isinstance(value, list) else [value]:
            if isinstance(entry, dict) and isinstance(entry.get(key), str):
                return SLIPPED.format(key=key, table=table)
    return None


def explain(error: ValidationError, root: type[BaseModel]) -> str:
    """Unknown keys come first, and alone: the keys that they stand for are missing too."""
    faults = error.errors()
    unknown = [fault for fault in faults if fault["type"] == "extra_forbidden"]
    said = [_unknown(fault["loc"], root) for fault in unknown[:3]]
    return " ".join(dict.fromkeys(said or [_invalid(fault) for fault in faults[:3]]))


def _unknown(place: Place, root: type[BaseModel]) -> str:
    table, key = place[:-1], str(place[-1])
    if table and key in root.model_fields:
        near = did_you_mean(key, _keys(root, table), cutoff=0.8)
        return SLIPPED.format(key=key, table=_dotted(table)) + near
    said = f"There is no key `{_dotted(place)}`."
    keys = _keys(root, table)
    if homes := [f"`{name}`" for name in root.model_fields if key in _keys(root, [name])]:
        return f"{said} It belongs in {' or '.join(homes)}.{did_you_mean(key, keys, cutoff=0.8)}"
    return said + (did_you_mean(key, keys) or f" Use: {', '.join(keys)}.")


def _invalid(fault: ErrorDetails) -> str:
    place, given, kind = _dotted(fault["loc"]), fault["input"], fault["type"]
    if len(fault["loc"]) == 2 and fault["loc"][0] == "prompts":
        return f"`{place}` is no text. If it is no prompt, move it above the first [header]."
    if kind == "missing":
        return f"`{place}` is missing. Add it."
    if place == "limit" and isinstance(given, dict):
        return "There is no table `limit`. Did you mean 'limits'?"
    if kind == "tuple_type" and isinstance(given, dict):
        return f"`{place}` is a list of tables. Head each one with [[{place}]]."
    if kind == "tuple_type":
        return f"`{place}` is a list. Put it in [square brackets]."
    if kind == "model_type" and str(fault["loc"][0]).endswith("models"):
        return f'`{place}` is a table. Write it as {{ spec = "PROVIDER/MODEL" }}.'
    said = f"{place}: {fault['msg'].removeprefix('Value error, ')}.".removeprefix(": ")
    if kind in ("literal_error", "enum"):
        return said + did_you_mean(given, re.findall(r"'([^']+)'", fault["ctx"]["expected"]))
    return said


def _keys(root: type[BaseModel], table: Place) -> list[str]:
    """The keys that may stand in a table."""
    models = [root]
    for part in table:
        if fields := [m.model_fields[str(part)] for m in models if part in m.model_fields]:
            models = [model for field in fields for model in _models(field.annotation)]
    return [key for model in models for key in model.model_fields]


def _models(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models(inner)


def _dotted(place: Place) -> str:
    return ".".join(str(part)[:60] for part in place)
