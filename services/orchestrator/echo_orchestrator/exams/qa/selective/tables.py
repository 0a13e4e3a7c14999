"""The tables of a comparison."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from echo_orchestrator.exams.qa.curves import POOLED
from echo_orchestrator.exams.qa.selective.comparing import Comparison, Measures, Row
from echo_orchestrator.exams.qa.terms import TERMS, VERIFIER_TERMS
from echo_orchestrator.report.text import UNDEFINED, with_interval
from echo_orchestrator.report.view import Column, Table
from echo_orchestrator.statistics import Resampled

Measure = Callable[[Measures], Resampled | None]
ACROSS = 4
"""Coverages in one table."""
UNKNOWN = "unknown"
RANKING = "How well the scores rank answers"
AREAS: dict[str, Measure] = {
    "AUROC": lambda m: m.auroc,
    "AURC": lambda m: m.aurc,
    "AURC, untied": lambda m: m.aurc_untied,
}
PAIRED = (
    "A difference is clear where its 95% interval, in brackets, leaves out 0. Every row gets the "
    "same resamples of the questions, and the intervals are not corrected for their number."
)


def findings(found: Comparison) -> Iterator[str]:
    """A sentence for each difference in AUROC: on all models together, if they were pooled."""
    for row in [row for row in found.rows if row.group.endswith(POOLED)] or found.rows:
        if row.differences and (gap := row.differences.auroc) and (own := row.measures.auroc):
            better, worse = (gap.low or 0) > 0, (gap.high or 0) < 0
            how = "better" if better else "worse" if worse else "not clearly better or worse"
            yield (
                f"{row.group}: right answers are told from wrong ones {how} with {row.name} than "
                f"with {row.against}: {own.value:.3f} against {own.value - gap.value:.3f}, where "
                "1 is perfect and 0.5 a guess (AUROC)."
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
        made = Table.of(title, rows, *place, *columns, labels=2, note=" ".join((note, *also)))
        return made.explained(TERMS | VERIFIER_TERMS if title == RANKING else {})

    yield table(
        RANKING,
        found.rows,
        *_columns(AREAS, ".3f"),
        note="From 0 to 1, with 95% intervals in brackets, which resample questions. Equal scores "
        "enter AURC together, which counts against a score with few values, and “untied” takes "
        "them in random order.",
    )
    yield table("Differences in ranking", later, *_columns(AREAS, "+.3f"), note=PAIRED)
    places = list(enumerate(found.coverages))
    for start in range(0, len(places), ACROSS):
        risks = {f"At {one * 100:g}%": _risk(at) for at, one in places[start : start + ACROSS]}
        yield table(
            "Risk at each coverage",
            found.rows,
            *_columns(risks, ".1%"),
            note="Risk is the percentage of accepted answers that are wrong, and coverage the "
            "share of all replies that is accepted. Ties are broken at random. "
            f"“{UNDEFINED}”: too many refusals for that.",
        )
        note = f"In percentage points: below 0 is better. {PAIRED}"
        yield table("Differences in risk", later, *_columns(risks, "+.1%"), note=note)
    yield table(
        "Own decisions",
        found.rows,
        ("Replies", lambda r: r.replies),
        ("Right kept", lambda r: f"{r.right_kept:,} of {r.right:,}"),
        ("Wrong passed", lambda r: f"{r.wrong_passed:,} of {r.wrong:,}"),
        note="Counts of replies, at each verifier's own threshold.",
    )
    yield table(
        "Cost",
        found.rows,
        ("Questions", lambda r: r.questions),
        ("Replies, USD", lambda r: _usd(r.replies_usd)),
        ("Verifier's calls", lambda r: UNKNOWN if r.verifier_calls is None else r.verifier_calls),
        ("Its USD", lambda r: _usd(r.verifier_usd)),
        note="Calls and costs are totals over these questions, and "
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


def _usd(amount: Decimal | None) -> str:
    return UNKNOWN if amount is None else f"{amount:.4f}"
