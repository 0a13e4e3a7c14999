"""What an exam gives the page to show. All of it is plain text, never markup."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple, TypeVar

from pydantic import Field

from echo_core.messages import Message

PALETTES = {
    "arc2": "000000 0074d9 ff4136 2ecc40 ffdc00 aaaaaa f012be ff851b 7fdbff 870c25",
    "arc3": "ffffff cccccc 999999 666666 333333 000000 e53aa3 ff7bcc "
    "f93c31 1e93ff 88d8f1 ffdc00 ff851b 921231 4fcc30 a356d6",
}
Tone = Literal["plain", "good", "bad", "muted", "error"]

Source = TypeVar("Source")
Column = tuple[str, Callable[[Source], str | int]]
"""A heading, and how a row's cell is got from the row's source."""
Terms = Mapping[str, str]
"""The meanings of headings and of rows' labels."""
TERMS: Terms = {
    "Left out": "pairs with an error in either arm, or never reached",
    "p": "how often chance alone gives so large a gap. Under 0.05 counts as clear",
}
"""Those that every exam shares."""


class Table(Message):
    title: str
    note: str = ""
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    labels: int = 1
    """How many leading columns name the row. The others hold figures."""
    legend: tuple[tuple[str, str], ...] = ()
    """Terms that it uses, each with its meaning."""

    @classmethod
    def of(
        cls,
        title: str,
        sources: Iterable[Source],
        *columns: Column[Source],
        labels: int = 1,
        note: str = "",
    ) -> "Table":
        """A row for each source."""
        headings = tuple(heading for heading, _ in columns)
        rows = tuple(tuple(_spelt(cell(source)) for _, cell in columns) for source in sources)
        return cls(title=title, note=note, columns=headings, rows=rows, labels=labels)

    def explained(self, terms: Terms) -> "Table":
        """With a legend of those terms that it uses. A heading's is what precedes any comma."""
        used = [cell for row in self.rows for cell in row[: self.labels]]
        used += [one if one in terms else one.partition(",")[0] for one in self.columns]
        legend = {term: terms[term] for term in used if term in terms}
        return self.model_copy(update={"legend": tuple(legend.items())})


def _spelt(cell: str | int) -> str:
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


class Arms(dict[str, tuple[str, str]]):
    """By each arm's id, its plain name and what it is."""

    def __call__(self, arm: str) -> str:
        return f"{self[arm][0]} ({arm})" if arm in self else arm

    @property
    def terms(self) -> Terms:
        return {self(arm): meaning for arm, (_, meaning) in self.items()}


class View(Message):
    headline: str
    """The finding, in a sentence or two."""
    tables: tuple[Table, ...]
    """The first one is also printed at the end of a run."""
    charts: dict[str, str]
    """Each chart's caption, by its file's stem."""
    caveats: tuple[str, ...]
    links: tuple[tuple[str, str], ...] = ()
    """The label and address of each source or licence that the caveats name."""
    about: str = ""
    """What was tested, for a reader who has seen nothing else. It follows the finding."""
    conditions: dict[str, str] = Field(default_factory=dict)
    """A plain name for each of the gate's conditions, by its id."""
    thresholds: dict[str, float | None] = Field(default_factory=dict)
    """Each verifier in the cases' `scores`, with the threshold that the plan set for it."""


def filled(tables: Iterable[Table], terms: Terms, arms: Arms) -> tuple[Table, ...]:
    """The first, which explains the arms too, and those of the others that have rows."""
    first, *others = tables
    terms = {**TERMS, **terms}
    explained = (table.explained(terms) for table in others if table.rows)
    return (first.explained({**terms, **arms.terms}), *explained)


class Block(Message):
    label: str
    text: str
    badge: str = ""
    tone: Tone = "plain"
    note: str = ""
    link: str | None = None
    mark: str | None = None
    """Words of `text` to highlight."""
    code: bool = False
    palette: Literal["arc2", "arc3"] | None = None
    """With one, `text` is a grid to draw: rows of hexadecimal digits."""
    crossed: tuple[int, ...] = ()
    """Cells of that grid to cross out, by their place in reading order."""
    verifier: str = ""
    """The scored verifier whose verdict this is."""
    cites: str = ""
    """The label of the block that the verdict rests on. `mark` is then words of that one."""


class Section(Message):
    heading: str
    blocks: tuple[Block, ...]


class Scored(NamedTuple):
    """What a scored verifier said of a case's answer."""

    right: bool
    score: float | None
    """None where the verifier failed."""
    accepted: bool = False
    by_rule: bool = False
    """A rule decided in its place."""


class Case(Message):
    """One entry of the list that a reader can filter."""

    title: str
    subtitle: str
    facets: dict[str, tuple[str, ...]]
    """For each filter, the values under which this case is found."""
    sections: tuple[Section, ...]
    scores: dict[str, Scored] = Field(default={})
    """By verifier, for the page's threshold control."""
    answer: str = ""
    """What they scored."""

    def renamed(self, names: Mapping[str, str]) -> "Case":
        """With another name for its model, in the filter `Model` and in the subtitle."""
        old = next(iter(self.facets.get("Model", ())), "")
        if (new := names.get(old, old)) == old:
            return self
        subtitle = f" · {self.subtitle} · ".replace(f" · {old} · ", f" · {new} · ", 1)[3:-3]
        facets = self.facets | {"Model": (new,)}
        return self.model_copy(update={"subtitle": subtitle, "facets": facets})
