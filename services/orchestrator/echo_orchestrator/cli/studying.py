"""`calibrate` and `compare`."""

import shlex
from collections.abc import Sequence, Set
from pathlib import Path

from echo_core.errors import InputError
from echo_orchestrator.cli.terminal import say, show_tables, tell
from echo_orchestrator.exams.qa.brought.scores import on_its_scale
from echo_orchestrator.exams.qa.selective import comparing, marks
from echo_orchestrator.exams.qa.selective.calibrating import Sample
from echo_orchestrator.exams.qa.selective.studied import Studied, marks_in, require_found
from echo_orchestrator.exams.qa.selective.tables import findings, tables
from echo_orchestrator.report import paste
from echo_orchestrator.report.text import counted, one_line, percent, plural
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.sealed import require_new, require_outside

COVERAGES = (0.25, 0.5, 0.75)
MAX_COVERAGES = 20
FINEST = 1e-6


def calibrate(
    folder: Path,
    out: Path,
    *,
    max_wrong: str,
    confidence: str,
    verifier: str | None,
    banks: Sequence[str],
    models: Sequence[str],
    fitted_on: Path | None,
) -> None:
    terms = (
        _share("max-wrong", max_wrong, whole=False),
        _share("confidence", confidence, whole=False),
    )
    if terms[1] < 0.5:
        raise InputError(f"--confidence {confidence} promises nothing. It is usually 0.95.")
    (run,) = _open([folder], banks, models, out)
    name = run.verifier(verifier or run.plan.thresholded or run.plan.policy)
    sample = Sample.of(run, name, _fitted([name], fitted_on, [run]))
    made = sample.calibrate(*terms)
    files.write(out, [made.as_file()])
    tell(f"At a threshold of {made.threshold:.6g}, {made.promise}.")
    tell(f"The threshold is the least score, from 0 to 1, that {name} then accepts.")
    say("")
    for line in sample.described():
        tell(line)
    tell(
        f"There it accepted {counted(made.accepted, 'answer')}, to "
        f"{percent(made.accepted / made.questions)} of the questions, "
        f"and {made.wrong:,} of them {plural('is', made.wrong)} wrong."
    )
    if compared := sample.beside_the_run(made):
        tell(compared)
    if (brought := run.plan.scores.get(name)) and brought.squashed:
        tell(
            f"On the scale of {brought.name}, that threshold is {on_its_scale(made.threshold):.6g}."
        )
    tell("The promise is about further questions like these, with the same model and evidence.")
    say(f"\nUse it with: --calibration {shlex.quote(str(out))}, in run, rescore, ask or verify")


def compare(
    folders: Sequence[Path],
    out: Path | None,
    *,
    by: comparing.By | None,
    verifiers: Sequence[str],
    coverages: Sequence[str],
    banks: Sequence[str],
    models: Sequence[str],
    fitted_on: Path | None,
) -> None:
    shares = sorted({_share("coverage", one, whole=True) for one in coverages} or COVERAGES)
    if len(shares) > MAX_COVERAGES:
        raise InputError(f"That is over {MAX_COVERAGES} coverages. Name fewer.")
    if out and out.suffix.lower() not in (*paste.BY_SUFFIX, ".json"):
        raise InputError(f"{out} ends in none of .md, .tex and .json. Name another --out.")
    runs, by = _open(folders, banks, models, out), by or ("run" if folders[1:] else "verifier")
    chosen = [
        list(dict.fromkeys(map(run.verifier, verifiers)))
        or (run.verifiers if by == "verifier" else [run.plan.policy])
        for run in runs
    ]
    fitted = _fitted([name for names in chosen for name in names], fitted_on, runs)
    found = comparing.compare(runs, by, chosen, shares, fitted)
    for line in (*findings(found), "", *found.notes, ""):
        tell(one_line(line))
    show_tables(tables(found))
    if out:
        writer = paste.BY_SUFFIX.get(out.suffix.lower())
        text = (
            writer(list(tables(found, found.notes))) if writer else found.model_dump_json(indent=2)
        )
        files.write(out, [text.encode()])
        say(f"Wrote {out}.")


def _fitted(verifiers: Sequence[str], path: Path | None, runs: Sequence[Studied]) -> Set[str]:
    own = marks_in(path) if path else set()
    if path:
        met = own.intersection(one.question for run in runs for one in run.replies)
        asked = f"{len(met):,} {plural('was', len(met))} asked"
        say(f"Of the {counted(len(own), 'question')} in {path}, {asked} here.")
    return marks.fitted(verifiers) | own


def _open(
    folders: Sequence[Path], banks: Sequence[str], models: Sequence[str], out: Path | None
) -> list[Studied]:
    if out:
        require_new(out)
    runs = [Studied.open(folder, banks, models) for folder in folders]
    require_found(runs, banks, models)
    if out:
        for one in runs:
            require_outside(out, one.run.folder)
    return runs


def _share(flag: str, given: str, *, whole: bool) -> float:
    """`whole` allows 1."""
    try:
        share = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    except ValueError:
        share = 0
    if not (FINEST <= share <= 1 - FINEST or (whole and share == 1)):
        raise InputError(f"--{flag} {given[:40]}: write a share between 0 and 1, as 0.1 or 10%.")
    return share
