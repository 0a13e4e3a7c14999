"""Where two JSON values differ, in words that fit a line."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

SHOWN_CHARACTERS = 100


class Difference(NamedTuple):
    place: str
    new: str
    old: str
    added: bool = False
    """The old value has no such key."""


def between(new: Any, old: Any, place: str = "") -> Iterator[Difference]:
    if new == old:
        return
    if isinstance(new, dict) and isinstance(old, dict):
        for key in dict.fromkeys([*new, *old]):
            for found in between(new.get(key), old.get(key), f"{place}.{key}" if place else key):
                yield found if key in old else found._replace(added=True)
    elif isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        for index, (ours, theirs) in enumerate(zip(new, old, strict=True)):
            yield from between(ours, theirs, f"{place}[{index}]")
    else:
        if isinstance(new, str) and isinstance(old, str):
            new, old = _from_the_difference(new, old)
        yield Difference(place, _shown(new), _shown(old))


def _from_the_difference(new: str, old: str) -> tuple[str, str]:
    """Two long prompts may begin alike."""
    pairs = enumerate(zip(new, old, strict=False))
    first = next((at for at, (a, b) in pairs if a != b), min(len(new), len(old)))
    start = first - SHOWN_CHARACTERS // 2
    return (f"…{new[start:]}", f"…{old[start:]}") if start > 0 else (new, old)


def _shown(value: Any) -> str:
    if isinstance(value, list):  # models, banks, sources and conditions go by their names
        value = [
            (v.get("spec") or v.get("name") or v.get("id") or v) if isinstance(v, dict) else v
            for v in value
        ]
    text = "none" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
