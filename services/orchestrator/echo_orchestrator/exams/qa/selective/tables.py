"""The tables of a comparison."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from echo_orchestrator.exams.qa.selective.comparing import Comparison, Measures, Row
from echo_orchestrator.report.text import UNDEFINED, percent, with_interval
from echo_orchestrator.report.view import Column, Table
from echo_orchestrator.statistics import Resampled

Measure = Callable[[Measures], Resampled | None]
ACROSS = 4
"""Coverages in one table."""
UNKNOWN = "unknown"
AREAS: dict[str, Measure] = {
    "AUROC": lambda m: m.auroc,
    "AURC": lambda m: m.aurc,
    "AURC, untied": lambda m: m.aurc_untied,
}
PAIRED = (
    "The 95% intervals are paired: every row gets the same resamples of the questions. They are "
    "not corrected for their number."
)


def tables(found: Comparison, also: Sequence[str] = ()) -> Iterator[Table]:
    """`also` ends each table's note."""
    headings = "Replies of" if found.by == "verifier" else "Verifier", found.by.capitalize()
    later = [
        row.model_copy(update={"group": f"{row.group}, less {row.against}"})
        for row in found.rows
        if row.differences
    ]

    def table(title: str, rows: Sequence[Row], *columns: Column[Row], note: str) -> Table:
        place: list[Column[Row]] = [
            (headings[0], lambda r: r.group),
            (headings[1], lambda r: r.name),
        ]
        return Table.of(title, rows, *place, *columns, labels=2, note=" ".join((note, *also)))

    yield table(
        "How well the scores rank answers",
        found.rows,
        *_columns(AREAS, ".3f"),
        note="AUROC is the chance that a right answer outscores a wrong one. AURC is the area "
        "under the risk-coverage curve: lower is better. Ties enter it together, which counts "
        "against a score with few values, and “untied” takes them in random order. The 95% "
        "intervals resample questions.",
    )
    yield table("Differences in ranking", later, *_columns(AREAS, "+.3f"), note=PAIRED)
    places = list(enumerate(found.coverages))
    for start in range(0, len(places), ACROSS):
        risks = {f"At {one * 100:g}%": _risk(at) for at, one in places[start : start + ACROSS]}
        yield table(
            "Risk at each coverage",
            found.rows,
            *_columns(risks, ".1%"),
            note="The share of accepted answers that are wrong, when this share of all replies is "
            f"accepted. Ties are broken at random. “{UNDEFINED}”: too many refusals for that.",
        )
        yield table("Differences in risk", later, *_columns(risks, "+.1%"), note=PAIRED)
    yield table(
        "Own decisions, and cost",
        found.rows,
        ("Questions", lambda r: r.questions),
        ("Replies", lambda r: r.replies),
        ("Right", lambda r: _share(r.right, r.replies)),
        ("Right kept", lambda r: _share(r.right_kept, r.right)),
        ("Wrong passed", lambda r: _share(r.wrong_passed, r.wrong)),
        ("Replies, USD", lambda r: _usd(r.replies_usd)),
        ("Verifier's calls", lambda r: UNKNOWN if r.verifier_calls is None else r.verifier_calls),
        ("Its USD", lambda r: _usd(r.verifier_usd)),
        note="At each verifier's own threshold. Calls and costs are totals over these replies, and "
        "a verifier's come on top of the replies'. This machine's own work is not priced, and "
        "agreement also needs the replies of every other model. In a bank with two ECHO arms, a "
        "verifier's calls are for both.",
    )


def _risk(at: int) -> Measure:
    return lambda measures: measures.risks[at]


def _columns(measures: dict[str, Measure], spec: str) -> list[Column[Row]]:
    """A format with a sign shows the differences."""

    def cell(measure: Measure) -> Callable[[Row], str]:
        return lambda r: with_interval(measure(("+" in spec and r.differences) or r.measures), spec)

    return [(heading, cell(measure)) for heading, measure in measures.items()]


def _share(part: int, whole: int) -> str:
    return percent(part / whole if whole else None)


def _usd(amount: Decimal | None) -> str:
    return UNKNOWN if amount is None else f"{amount:.4f}"
