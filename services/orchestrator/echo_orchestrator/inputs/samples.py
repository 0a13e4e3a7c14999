"""A bank's items, and `--sample FILE`: the ids that a user chose in place of the plan's draw."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from echo_core.errors import InputError
from echo_core.messages import describe
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.inputs.texts import read_text

Sample = dict[str, dict[Literal["dev", "exam"], list[str]]]
Item = TypeVar("Item")


@dataclass(frozen=True)
class LoadedBank(Generic[Item]):
    items: list[Item]
    sha256: str
    """Of all that the items were taken from."""
    declarations: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """Declarations that follow from the plan itself, and so do not change a run's standing."""


def change(path: Path) -> str:
    return changed("sample", [path.name], ["the seeded draw"])


def listed(path: Path, bank: str, split: str, known: Mapping[str, Collection[str]]) -> list[str]:
    """The ids of `split`, checked against `known`, which holds the allowed ids by split.

    A plain list of ids serves whichever bank and split the run has.
    """
    text = read_text(path)
    advice = f'Write it as ["ID", "ID"], or as {{"{bank}": {{"{split}": ["ID"]}}}}.'
    splits: dict[str, list[str]]
    try:
        if text.lstrip().startswith("["):
            splits = {split: TypeAdapter(list[str]).validate_json(text)}
        else:
            by_split = TypeAdapter(Sample).validate_json(text).get(bank, {})
            splits = {str(name): ids for name, ids in by_split.items()}
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}. {advice}") from error
    if split not in splits:
        raise InputError(f"{path} has no {split} ids for {bank}. {advice}")
    for name, allowed in known.items():
        if unknown := [one[:60] for one in splits.get(name, ()) if one not in allowed]:
            raise InputError(
                f"{path} lists ids that {bank} does not have: {', '.join(unknown[:10])}. "
                f"Use ids that its {name} split can have, such as {', '.join(list(allowed)[:6])}."
            )
    counts = Counter(one for ids in splits.values() for one in ids)
    if repeated := [one for one, count in counts.items() if count > 1]:
        raise InputError(f"{path} lists {repeated[0][:60]} more than once. Remove one.")
    return splits[split]
