"""Verifiers, models or runs side by side, on their common questions."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from echo_core.errors import InputError
from echo_core.grader import Grade
from echo_core.messages import Message, Usd
from echo_orchestrator.exams.qa.curves import POOLED
from echo_orchestrator.exams.qa.selective.replies import Reply, answers, numbered
from echo_orchestrator.exams.qa.selective.studied import Studied
from echo_orchestrator.report import selective
from echo_orchestrator.report.paired import tolerated
from echo_orchestrator.report.selective import Drawn, Side
from echo_orchestrator.report.text import counted, listed, plural, some
from echo_orchestrator.statistics import Resampled

By = Literal["verifier", "model", "run"]


class Measures(Message):
    auroc: Resampled | None
    aurc: Resampled | None
    aurc_untied: Resampled | None
    risks: tuple[Resampled | None, ...]
    """At each of the comparison's coverages."""


class Row(Message):
    group: str
    name: str
    questions: int
    replies: int
    right: int
    wrong: int
    right_kept: int
    wrong_passed: int
    """These two by the verifier's own decision."""
    measures: Measures
    against: str
    """Its group's first row."""
    differences: Measures | None
    replies_usd: Usd | None
    verifier_calls: int | None
    verifier_usd: Usd | None
    """None where it was spent outside the run."""


class Comparison(Message):
    by: By
    coverages: tuple[float, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Entry:
    name: str
    run: Studied
    verifier: str
    replies: Sequence[Reply]


def compare(
    runs: Sequence[Studied],
    by: By,
    verifiers: Sequence[Sequence[str]],
    coverages: Sequence[float],
    fitted: Set[str],
) -> Comparison:
    """`verifiers` has a list for each run."""
    asked = [{one.question for one in run.replies} for run in runs]
    common = set.intersection(*asked)
    if not (kept := common - fitted):
        raise InputError(
            "A verifier was fitted or tuned on every common question, so they cannot test it."
            if common
            else "These runs have no question in common. Name runs of the same questions."
        )
    runs = [replace(run, replies=[r for r in run.replies if r.question in kept]) for run in runs]
    rows, notes = list[Row](), list(map(_about, runs, _names(runs)))
    if by == "run" and len({frozenset(run.names) for run in runs}) > 1:
        notes.append("The runs have different models, so a difference may be the models' alone.")
    if apart := len(set.union(*asked) - common):
        notes.append(f"Left out: {counted(apart, 'question')} that not every run has.")
    if seen := len(common & fitted):
        notes.append(
            f"Left out: {counted(seen, 'question')} that a verifier was fitted or tuned on."
        )
    for group, entries in _groups(runs, by, verifiers):
        if len(entries) < 2:
            raise InputError(f"There is only one {by} to compare. Name more, or another --by.")
        rows += _rows(group, _fit_to_compare(group, entries, notes), by, coverages, notes)
    if not rows:
        raise InputError("\n".join((*notes, "No question has a grade and a score on two sides.")))
    return Comparison(by=by, coverages=tuple(coverages), rows=tuple(rows), notes=tuple(notes))


def _names(runs: Sequence[Studied]) -> list[str]:
    names = [run.run.folder.absolute().name for run in runs]
    return names if len(set(names)) == len(names) else [f"Run {n + 1}" for n in range(len(runs))]


def _about(run: Studied, name: str) -> str:
    models = some(list(run.names.values()), 10)
    return (
        f"{name} ({run.summary.status}, {run.summary.standing}; report {run.report_sha256[:12]}) "
        f"has {models} on the bank {listed([bank.name for bank in run.banks])}, as judged "
        f"by {run.judged_by}."
    )


def _groups(
    runs: Sequence[Studied], by: By, verifiers: Sequence[Sequence[str]]
) -> Iterator[tuple[str, list[_Entry]]]:
    parts: list[tuple[str, int, Sequence[Reply]]] = []
    for at, (run, name) in enumerate(zip(runs, _names(runs), strict=True)):
        before = f"{name}: " if runs[1:] else ""
        if by == "run" or (by == "verifier" and run.models[1:]):
            parts.append((name if by == "run" else before + POOLED, at, run.replies))
        for spec, model in run.names.items() if by != "run" else ():
            parts.append((before + model, at, [one for one in run.replies if one.model == spec]))
    if by == "verifier":
        for name, at, said in parts:
            yield name, [_Entry(one, runs[at], one, said) for one in verifiers[at]]
        return
    for column in zip(*verifiers, strict=True):
        entries = [_Entry(name, runs[at], column[at], said) for name, at, said in parts]
        if len(set(column)) == 1:
            yield column[0], entries
        else:
            yield "Its own policy", [replace(e, name=f"{e.name} ({e.verifier})") for e in entries]


def _fit_to_compare(group: str, entries: Sequence[_Entry], notes: list[str]) -> list[_Entry]:
    """Failing on the hard replies would flatter a verifier, and shrink the sample of the others."""
    fit = []
    for entry in entries:
        graded = [one for one in entry.replies if one.grade]
        failed = sum(not one.counts_for(entry.verifier) for one in graded)
        if graded and tolerated(failed, len(graded), entry.run.plan.thresholds.max_error_share):
            fit.append(entry)
        else:
            notes.append(
                f"{group}: {entry.name} is left out, since {failed:,} of its "
                f"{counted(len(graded), 'graded reply')} {plural('has', failed)} no score."
            )
    return fit


def _rows(
    group: str, entries: Sequence[_Entry], by: By, coverages: Sequence[float], notes: list[str]
) -> Iterator[Row]:
    if len(entries) < 2:
        return
    alike = [entry.verifier for entry in entries] if by == "verifier" else []
    usable = [[r for r in e.replies if r.counts_for(e.verifier, *alike)] for e in entries]
    numbers = numbered(set.intersection(*({one.question for one in said} for said in usable)))
    if lacking := len({one.question for e in entries for one in e.replies}) - len(numbers):
        notes.append(f"{group}: left out {counted(lacking, 'question')} with an error or a gap.")
    if not numbers:
        return
    paired = [[one for one in said if one.question in numbers] for said in usable]
    given = [answers(said, e.verifier, numbers) for e, said in zip(entries, paired, strict=True)]
    sides = selective.side_by_side(given, len(numbers), coverages)
    # An area ends where a model's answers do, so one that refuses more would look better.
    areas = (
        len({Fraction(len(one.scores), len(one.scores) + len(one.refused)) for one in given}) == 1
    )
    if not areas:
        notes.append(f"{group}: the rows differ in their refusals, so their AURCs do not compare.")
    for entry, said, side in zip(entries, paired, sides, strict=True):
        grades = [one.grade for one in said]
        passed = [one.grade for one in said if one.verdicts[entry.verifier].accepted]
        calls, verifier_usd = _verifier_cost(entry, said)
        replies_usd = sum((one.effort.cost_usd for one in said if one.effort), Decimal(0))
        yield Row(
            group=group,
            name=entry.name,
            questions=len(numbers),
            replies=len(said),
            right=grades.count(Grade.CORRECT),
            wrong=grades.count(Grade.INCORRECT),
            right_kept=passed.count(Grade.CORRECT),
            wrong_passed=passed.count(Grade.INCORRECT),
            measures=_measures(side, None, areas=areas),
            against=entries[0].name,
            differences=None if side is sides[0] else _measures(side, sides[0], areas=areas),
            replies_usd=replies_usd if entry.run.plan.asks_models else None,
            verifier_calls=calls,
            verifier_usd=verifier_usd,
        )


def _verifier_cost(entry: _Entry, said: Sequence[Reply]) -> tuple[int | None, Decimal | None]:
    if entry.verifier in entry.run.plan.recorded:
        return None, None
    spent = [effort for one in said if (effort := one.verifier_effort.get(entry.verifier))]
    return sum(one.calls for one in spent), sum((one.cost_usd for one in spent), Decimal(0))


def _measures(side: Side, first: Side | None, *, areas: bool) -> Measures:
    def flat(one: Side) -> list[Drawn]:
        return [one.auroc, one.aurc, one.aurc_untied, *one.risks]

    drawn = [a - b for a, b in zip(flat(side), flat(first), strict=True)] if first else flat(side)
    auroc, aurc, untied, *risks = (one.estimate for one in drawn)
    if not areas:
        aurc = untied = None
    return Measures(auroc=auroc, aurc=aurc, aurc_untied=untied, risks=tuple(risks))
