"""The findings in words and tables, and the tasks one by one."""

from collections.abc import Iterator, Sequence

from echo_core.grids import Grid
from echo_orchestrator.exam import Row
from echo_orchestrator.exams.arc2.findings import Comparison, Findings
from echo_orchestrator.exams.arc2.gate import verdict
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.records import Attempt, Played, Record, Task
from echo_orchestrator.exams.arc2.verifying import differing, shape
from echo_orchestrator.report import cut_offs
from echo_orchestrator.report.text import UNDEFINED, counted, listed, p_value, percent, short_names
from echo_orchestrator.report.view import (
    Block,
    Case,
    Section,
    Table,
    Tone,
    View,
    filled,
)

CHARTS = {
    "scores": "The official score of each arm. ECHO's effect is the gap between the last two, less "
    "what came from refusals by the static check.",
    "outcomes": "What became of each task. ECHO submits nothing where no program was verified.",
}
CAVEATS = (
    "A verified program reproduces the examples. It can still be wrong on the test input.",
    "The official tasks are public, and may be in a model's training data. Each model is compared "
    "with itself, so the report is not a ranking.",
)
TONES: dict[str, Tone] = {
    "solved": "good",
    "partly solved": "plain",
    "wrong": "bad",
    "nothing submitted": "muted",
    "error": "error",
}


def describe(plan: ArcPlan, findings: Findings) -> View:
    names = short_names((result.model for result in findings.results), plan.model_labels)
    source = ("ARC-AGI-2, by the ARC Prize Foundation", "https://github.com/arcprize/ARC-AGI-2")
    arms = ((f"{names[r.model]}'s {r.arm}", r) for r in findings.results)
    return View(
        headline=cut_offs.warning(arms, "`max_tokens` in the plan") + _headline(findings, names),
        tables=filled(_tables(findings, names)),
        charts=CHARTS,
        caveats=(*plan.notes, *CAVEATS, *plan.sandbox_caveats(findings.sandbox_layers)),
        links=(source,) if plan.bank == "arc-agi-2" else (),
    )


def _headline(findings: Findings, names: dict[str, str]) -> str:
    unscored = {r.model for r in findings.results if r.arm is Arm.ECHO and r.score is None}
    said = [
        f"{names[c.model]} went from {percent(c.without)} to {percent(c.with_echo)} ({verdict(c)}"
        f"{_of_which(c)})"
        for c in findings.comparisons
        if c.n and not c.control_cut_off and c.model not in unscored
    ]
    if not said:
        return "Pxk and Pxk+ECHO could not be compared."
    return f"With ECHO and the same budget of calls, at pass@{findings.attempts}: {listed(said)}."


def _of_which(found: Comparison) -> str:
    split = found.refusals
    if not (split and split.gain and split.rest > 0):
        return ""
    return f"; up to {_points(split.gain)} came from refusals by the static check"


def _tables(findings: Findings, names: dict[str, str]) -> Iterator[Table]:
    yield Table.of(
        "Results",
        findings.results,
        ("Model", lambda r: names[r.model]),
        ("Arm", lambda r: r.arm),
        ("Tasks", lambda r: r.n),
        ("Score", lambda r: cut_offs.cell(r, r.score, percent(r.score))),
        ("Outputs", lambda r: percent(r.outputs_score)),
        ("Whole", lambda r: percent(r.tasks_score)),
        ("Nothing", lambda r: r.not_attempted),
        ("Errors", lambda r: r.errors),
        ("Cut off", lambda r: r.truncated),
        ("Calls a task", lambda r: f"{r.calls / r.n:.1f}"),
        ("USD a task", lambda r: f"{r.cost_usd / r.n:.4f}"),
        labels=2,
        note=f"Score is the official pass@{findings.attempts}: the mean share of a task's outputs "
        "solved. Outputs pools all test outputs, and Whole counts tasks with every one solved. All "
        f"three divide by the plan's {counted(findings.tasks, 'task')} and "
        f"{counted(findings.test_outputs, 'output')}, so with errors they are lower bounds.",
    )
    yield Table.of(
        "Pxk+ECHO against Pxk",
        findings.comparisons,
        ("Model", lambda c: names[c.model]),
        ("Pairs", lambda c: c.n),
        ("Left out", lambda c: c.left_out),
        ("Score", lambda c: f"{percent(c.without)} → {percent(c.with_echo)}" if c.n else UNDEFINED),
        ("Better", lambda c: c.better),
        ("Worse", lambda c: c.worse),
        ("p", lambda c: p_value(c.p_value)),
        ("Whole", lambda c: f"+{c.whole_gained} −{c.whole_lost}"),
        ("p", lambda c: p_value(c.whole_p_value)),
        note="On the tasks where neither arm has an error. The first p is the exact sign test on "
        "tasks' scores, and the second McNemar's exact test on tasks solved whole.",
    )
    yield Table.of(
        "Refusals by the static check",
        [(c.model, c.refusals) for c in findings.comparisons if c.refusals and c.n],
        ("Model", lambda row: names[row[0]]),
        ("Refused in Pxk", lambda row: f"{row[1].pxk_refused:,} of {row[1].pxk_programs:,}"),
        ("With ECHO", lambda row: f"{row[1].echo_refused:,} of {row[1].echo_programs:,}"),
        ("ECHO's gain", lambda row: _points(row[1].gain + row[1].rest)),
        ("From refusals, at most", lambda row: _points(row[1].gain)),
        ("The rest", lambda row: _points(row[1].rest)),
        note="The check refuses a program for a rule of ours, such as an import, and only ECHO's "
        "arm is told. Counted are the programs that Pxk submitted and all that ECHO checked. An "
        "output that only Pxk+ECHO solved may be due to them if a program that Pxk submitted was "
        "refused, or if ECHO's feedback held nothing else. The gate and the finding credit ECHO "
        "with the rest alone.",
    )
    yield Table.of(
        "Verified programs",
        findings.verification,
        ("Model", lambda v: names[v.model]),
        ("Runs", lambda v: v.runs),
        ("Verified", lambda v: v.verified),
        ("Repaired", lambda v: v.repaired),
        ("Right", lambda v: v.right),
        ("Precision", lambda v: percent(v.precision.value if v.precision else None)),
        ("Interval", lambda v: f"{percent(p.low)}–{percent(p.high)}" if (p := v.precision) else ""),
        note="Repaired ones were verified only after one had failed on the examples. Precision is "
        "the share of verified programs that were right on every test input. Its 95% interval "
        "takes runs as independent.",
    )


def _points(share: float) -> str:
    return f"{100 * share:+z.1f} points".replace("-", "−")


def cases(records: Sequence[Record]) -> Iterator[Case]:
    names = short_names(record.model for record in records)
    for record in records:
        task, arms = record.task, record.arms.items()
        results = tuple(
            Block(label=arm, text=_summary(p), badge=p.outcome, tone=TONES[p.outcome])
            for arm, p in arms
        )
        yield Case(
            title=task.id,
            subtitle=names[record.model],
            facets={
                "Model": (names[record.model],),
                "Outcome": tuple(f"{arm}: {played.outcome}" for arm, played in arms),
                "ECHO": tuple(sorted(_stories(record))),
            },
            sections=(
                Section(heading="Results", blocks=results),
                *_task(task),
                *(
                    Section(heading=f"{arm}, attempt {n}", blocks=tuple(_attempt(task, attempt)))
                    for arm, played in arms
                    for n, attempt in enumerate(played.attempts, 1)
                ),
            ),
        )


def _summary(played: Played) -> str:
    errors = [attempt.error for attempt in played.attempts if attempt.error]
    solved = f"{sum(played.solved)} of {counted(len(played.solved), 'test output')} solved."
    return errors[0] if errors else solved


def _stories(record: Record) -> set[str]:
    stories = set()
    for attempt, right in record.arms[Arm.ECHO].runs if Arm.ECHO in record.arms else ():
        if attempt.error:
            continue
        if not attempt.verified:
            stories.add("abstained")
        elif not all(right):
            stories.add("verified, and wrong on the test")
        elif attempt.count("refuted"):
            stories.add("repaired")
        else:
            stories.add(
                "right at the first try" if len(attempt.steps) == 1 else "right once it ran"
            )
    if any(a.refused or a.count("refused") for p in record.arms.values() for a in p.attempts):
        stories.add("a program was refused")
    return stories


def _task(task: Task) -> Iterator[Section]:
    for name, pairs in (("Example", task.train), ("Test", task.test)):
        for number, pair in enumerate(pairs, 1):
            blocks = (_picture("Input", pair.input), _picture("Output", pair.output))
            yield Section(heading=f"{name} {number}", blocks=blocks)


def _attempt(task: Task, attempt: Attempt) -> Iterator[Block]:
    submitted = zip(task.test, attempt.outputs, attempt.faults, strict=True)
    for number, (pair, grid, fault) in enumerate(submitted, 1):
        label = f"For test {number}"
        yield _picture(label, grid, pair.output) if grid else Block(label=label, text=fault or "")
    for number, step in enumerate(attempt.steps, 1):
        label = f"Call {number}: {step.event.replace('_', ' ')}"
        yield Block(label=label, text=step.reply, code=True)
        if step.event in ("refuted", "refused"):
            yield Block(label="ECHO", text=step.feedback, tone="bad", code=True)


def _picture(label: str, grid: Grid, gold: Grid | None = None) -> Block:
    note, cells = "{}×{}".format(*shape(grid)), []
    if gold and shape(gold) != shape(grid):
        note += ", and should be {}×{}".format(*shape(gold))
    elif gold:
        cells = differing(grid, gold)
        note += f", {counted(len(cells), 'wrong cell')}, crossed" if cells else ", right"
    return Block(
        label=label,
        text="\n".join("".join(map(str, row)) for row in grid),
        note=note,
        palette="arc2",
        crossed=tuple(r * len(grid[0]) + c for r, c in cells),
    )


def rows(record: Record) -> Iterator[Row]:
    for arm, played in record.arms.items():
        yield {
            "model": record.model,
            "id": record.task.id,
            "arm": arm.value,
            "outcome": played.outcome,
            "outputs": len(played.solved),
            "solved": sum(played.solved),
            "verified": sum(attempt.verified for attempt in played.attempts),
            "calls": sum(len(attempt.steps) for attempt in played.attempts),
            "cost_usd": float(sum(attempt.cost_usd for attempt in played.attempts)),
        }
