"""Parts of a sealed run's report, for a paper. They show what `report.json` holds."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from pydantic import ValidationError

from echo_core.errors import InputError
from echo_core.relay import Model
from echo_core.suggestions import did_you_mean
from echo_orchestrator.exam import exam_of
from echo_orchestrator.report import charts
from echo_orchestrator.report.front import front
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.summary import Summary
from echo_orchestrator.report.text import require_apart, short_name, some
from echo_orchestrator.report.view import Table
from echo_orchestrator.runs.folder import Run

DEFAULT_WIDTH = "6.5in"
WIDTHS_IN = (2.5, 20)
IN_AN_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27, "bp": 72}
"""`pt` is TeX's, so that what `\\the\\columnwidth` prints will do."""


def labelled(run: Run, flags: Sequence[str]) -> Run:
    """The run as if its plan had these labels, each given as NAME=SHORT."""
    plan = run.exam.plan
    models = {one.spec: one for one in plan.all_models}
    known = dict(models)
    for flag in flags:
        name, _, short = map(str.strip, flag.rpartition("="))
        meant = [spec for spec, one in known.items() if name in (short_name(spec), one.label)]
        meant = [name] if name in known else meant
        if len(meant) != 1:
            raise InputError(
                f"--label {flag[:80]!r} must name one model, as NAME=SHORT. "
                f"The run has: {some(list(known), 20) or 'none'}."
            )
        try:
            models[meant[0]] = Model.model_validate(dict(known[meant[0]], label=short))
        except ValidationError as error:
            raise InputError(f"--label {flag[:80]!r}: write 1 to 40 characters after =.") from error
    require_apart({spec: one.label for spec, one in models.items()})
    fields = ("models", "dev_models")
    update = {field: tuple(models[one.spec] for one in getattr(plan, field)) for field in fields}
    return replace(run, exam=exam_of(plan.model_copy(update=update))) if flags else run


def tables(run: Run, name: str | None) -> list[Table]:
    """Each says how the run stands. The first also has what the report declares."""
    report = _report(run)
    view = run.exam.describe(report.findings)
    page = front(report, view)
    found = [table for table in (*view.tables, page.models) if table.rows]
    if name is not None:
        chosen = _choose("table", name, [_slug(table.title) for table in found])
        found = [table for table in found if _slug(table.title) == chosen]
    standing = (_standing(report.summary), *page.alerts)
    labels = {} if page.models in found else run.exam.plan.model_labels
    once = (*(f"{label} is {spec}" for spec, label in labels.items()), *page.notes)
    notes = [(table.note, *standing, *(() if n else once)) for n, table in enumerate(found)]
    return [
        table.model_copy(update={"note": " ".join(map(_sentence, filter(None, note)))})
        for table, note in zip(found, notes, strict=True)
    ]


def chart(run: Run, name: str | None, width: str | None) -> tuple[bytes, str]:
    """A PDF, and what it shows."""
    from echo_orchestrator.report import pdf

    report, width_in = _report(run), _inches(DEFAULT_WIDTH if width is None else width)
    with charts.printed(width_in):
        drawn = run.exam.draw(report.findings)
        stills = [stem for stem, one in drawn.items() if pdf.is_still(one)]
        stem = _choose("chart", next(iter(stills), "") if name is None else name, stills)
        summary = report.summary
        footer = _standing(summary) + " It is partial." * (summary.status == "partial")
        data, height_in = pdf.render(drawn[stem], footer)
    others = [other for other in stills if other != stem]
    hint = f"; --chart also takes {', '.join(others)}" if others and name is None else ""
    return data, f"the chart {stem} ({width_in:.2f} by {height_in:.2f} inches{hint})"


def _report(run: Run) -> Report:
    report, labels = run.read_report(), run.exam.plan.model_labels
    models = [
        one.model_copy(update={"label": labels.get(one.model)}) for one in report.summary.models
    ]
    return replace(report, summary=report.summary.model_copy(update={"models": tuple(models)}))


def _standing(summary: Summary) -> str:
    return f"{summary.standing.capitalize()} run{', dev split' * (summary.split == 'dev')}."


def _sentence(text: str) -> str:
    return text if text.endswith((".", ".”", "?", "!")) else f"{text}."


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))


def _choose(what: str, given: str, names: Collection[str]) -> str:
    """By its whole name, or by a part that only one has."""
    wanted = _slug(given)
    fits = {name for name in names if name == wanted} or {name for name in names if wanted in name}
    if len(fits) != 1:
        raise InputError(
            f"--{what} {given[:60]!r} fits {len(fits)} of this run's.{did_you_mean(wanted, names)} "
            f"It has: {', '.join(names) or 'none'}."
        )
    return fits.pop()


def _inches(width: str) -> float:
    found = re.fullmatch(rf"(\d*\.?\d+) *({'|'.join(IN_AN_INCH)})", width.strip().lower())
    least, most = WIDTHS_IN
    if not found or not least <= (inches := float(found[1]) / IN_AN_INCH[found[2]]) <= most:
        raise InputError(
            f"--width {width[:40]!r} is no length from {least}in to {most}in. Write a number and "
            f"one of {', '.join(IN_AN_INCH)}, such as 3.25in or 8cm."
        )
    return inches
