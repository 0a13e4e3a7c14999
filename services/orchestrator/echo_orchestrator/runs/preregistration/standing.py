"""The standing that a run's own files bear out. `tries.py` adds what the runner's history says."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from echo_core.digests import digest, sha256
from echo_orchestrator.exam import exam_of
from echo_orchestrator.inputs.flags import apply_flags
from echo_orchestrator.inputs.plan_files import SHIPPED, STARTER, read_plan, shipped_names
from echo_orchestrator.ledger.entries import Opened
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.preregistration import statement
from echo_orchestrator.runs.preregistration.releases import releases

RERUN = "This is a rerun of "
DOUBT = "This run cannot stand as "
"""These two begin declarations."""
CLAIMS = (Standing.PREREGISTERED, Standing.REPRODUCTION)


def of(run: files.Run, sittings: Sequence[Opened], *sources: str) -> Standing:
    """The lowest that the plan, any sitting or any source of the kit allows. It never rises."""
    if run.exam.plan.practice:
        return Standing.PRACTICE
    signed = run.frozen.statement
    used = {*sources, *(sitting.host.source_sha256 for sitting in sittings)}
    # A signed plan names the kit's source, so a sitting under another departs from it.
    departed = signed and used - {signed.source_sha256}
    if departed or run.frozen.standing not in CLAIMS or doubt(run):
        return Standing.EXPLORATORY
    return lowest([run.frozen.standing, *(s.standing for s in sittings if s.standing)])


def lowest(standings: Iterable[Standing]) -> Standing:
    return max(standings, key=list(Standing).index)


def doubt(run: files.Run) -> str | None:
    """Why the standing that `plan.json` claims is not borne out, if it is not."""
    frozen, name = run.frozen, run.exam.plan.name
    rerun = any(line.startswith(RERUN) for line in frozen.declarations)
    if frozen.standing in CLAIMS and not run.exam.plan.asks_models:
        return f"{DOUBT}{frozen.standing}: its replies existed before it."
    if frozen.standing not in CLAIMS or (frozen.standing is Standing.REPRODUCTION and rerun):
        return None
    if kept := frozen.preregistration:
        signed = statement.holds(kept) and kept.statement.science == frozen.science
        why = None if signed else "it is not the plan that was frozen"
    elif releases().exams.get(name) == ():
        why = f"no digest of the sample of {name} is known, so it must be frozen first"
    else:
        why = None if _is_shipped(run) else "it is no shipped plan on its own sample, nor frozen"
    return why and f"{DOUBT}{frozen.standing}: {why}."


def declarations(run: files.Run, sittings: Sequence[Opened]) -> Iterator[str]:
    if why := doubt(run):
        yield why
    if others := max((sitting.other_tries for sitting in sittings), default=0):
        yield not_the_only_try(others)


def not_the_only_try(others: int) -> str:
    return (
        f"This is not the only try: its runner had already begun {counted(others, 'other run')} "
        "on these items, or some of them."
    )


def exam_sha256(run: files.Run) -> str:
    """Of the plan and the items that decide its gate, as they are stored. The others are only
    counted, since a control bank may come from another copy."""
    deciding = [run.exam.decides(item) for item in run.read_items()]
    with (run.folder / files.ITEMS).open("rb") as file:
        sample = sha256(b"".join(compress(file, deciding)))
    return digest([run.frozen.plan, sample, len(deciding)])


def _is_shipped(run: files.Run) -> bool:
    name = run.exam.plan.name
    if name in releases().exams:
        # A gated bank's public zip has no items.
        return (run.folder / files.ITEMS).exists() and exam_sha256(run) in releases().exams[name]
    plan = read_plan(name).plan if name in shipped_names() and name != STARTER else None
    if not plan or plan.practice or plan.exam != run.exam.plan.exam:
        return False
    # A plan that no release has pinned yet is prepared again, so it must bring its own items.
    options = Options(plan=name)
    prepared = exam_of(apply_flags(plan, options)[0]).prepare(options, SHIPPED)
    same_plan = prepared.plan.model_dump(mode="json") == run.frozen.plan
    return same_plan and list(prepared.items) == run.read_items()
