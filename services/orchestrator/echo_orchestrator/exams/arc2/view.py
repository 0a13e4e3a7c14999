"""The findings in words and tables, and the tasks one by one."""

from collections.abc import Iterator, Sequence

from echo_core.grids import Grid
from echo_orchestrator.exam import Row
from echo_orchestrator.exams.arc2.findings import Comparison, Findings, Result
from echo_orchestrator.exams.arc2.gate import verdict
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.records import Attempt, Played, Record, Task
from echo_orchestrator.exams.arc2.verifying import differing, shape
from echo_orchestrator.report import cut_offs, stacks
from echo_orchestrator.report.text import (
    counted,
    listed,
    p_value,
    percent,
    short_names,
    with_interval,
)
from echo_orchestrator.report.view import (
    Arms,
    Block,
    Case,
    Column,
    Section,
    Table,
    Tone,
    View,
    filled,
)

ARMS = Arms(
    {
        Arm.M: ("direct answer", "the model writes the output grid itself"),
        Arm.P: ("one program", "it writes a program, whose output is submitted"),
        Arm.PXK: ("retries", "it may rewrite its program, and is told no result"),
        Arm.ECHO: ("checked retries", "as many calls, but told where a program fails"),
    }
)
TERMS = {
    "Score": "the official one: the mean share of a task's test outputs solved",
    "Solved whole": "every test output of the task is right",
    "Nothing": "nothing was submitted, as when no program passed the check",
    "Errors": "a call or the sandbox failed, and the task counts as unsolved",
    "Pairs": "tasks where neither arm has an error",
    "Verified": "the run ended with a program that reproduces every example",
    "Repaired": "verified only after a program had failed on the examples",
    "Right": "verified, and right on every test input",
}
ABOUT = (
    "A task is a grid puzzle with a few examples. ECHO runs the model's program on them, tells it "
    "what failed, and submits only a program that reproduces them all."
)
CHARTS = {
    "scores": "The official score of each arm, with 95% intervals over tasks. ECHO's effect is the "
    "gap between the two arms with retries, less what came from refusals by the static check.",
    "outcomes": f"What became of each task. {stacks.SHARES}",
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
    arms = ((f"{names[r.model]}'s arm “{ARMS(r.arm)}”", r) for r in findings.results)
    return View(
        headline=cut_offs.warning(arms, "`max_tokens` in the plan") + _headline(findings, names),
        tables=filled(_tables(findings, names), TERMS, ARMS),
        charts=CHARTS,
        caveats=(*plan.notes, *CAVEATS, *plan.sandbox_caveats(findings.sandbox_layers)),
        links=(source,) if plan.bank == "arc-agi-2" else (),
        about=ABOUT,
        conditions={"A1": "higher score", "A2": "report repeats"},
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
        return "The arms with retries, with ECHO and without, could not be compared."
    attempts = f"the best of {counted(findings.attempts, 'attempt')} (pass@{findings.attempts})"
    return f"With ECHO and the same budget of calls, scoring {attempts}: {listed(said)}."


def _of_which(found: Comparison) -> str:
    split = found.refusals
    if not (split and split.gain and split.rest > 0):
        return ""
    return f"; up to {_points(split.gain)} came from refusals by the static check"


def _tables(findings: Findings, names: dict[str, str]) -> Iterator[Table]:
    tasks, outputs = findings.tasks, findings.test_outputs
    player: list[Column[Result]] = [
        ("Model", lambda r: names[r.model]),
        ("Arm", lambda r: ARMS(r.arm)),
    ]
    yield Table.of(
        "Results",
        findings.results,
        *player,
        ("Score", lambda r: cut_offs.cell(r, r.score, percent(r.score))),
        ("Solved whole", lambda r: percent(r.tasks_score)),
        ("Wrong, or partly", lambda r: percent(None if r.score is None else r.incorrect / tasks)),
        ("Nothing", lambda r: percent(None if r.score is None else r.not_attempted / tasks)),
        ("Errors", lambda r: percent(r.errors / tasks) if r.errors else "none"),
        labels=2,
        note=f"Percentages of the plan's {counted(tasks, 'task')}, so with errors or tasks that "
        "were not reached the scores are lower bounds. An arm is a way to solve them.",
    )
    yield Table.of(
        "Checked retries (Pxk+ECHO) against retries (Pxk)",
        findings.comparisons,
        ("Model", lambda c: names[c.model]),
        ("Pairs", lambda c: c.n),
        ("Left out", lambda c: c.left_out),
        ("Score rose", lambda c: c.better),
        ("Score fell", lambda c: c.worse),
        ("p, score", lambda c: p_value(c.p_value)),
        ("Solved whole, gained", lambda c: c.whole_gained),
        ("Solved whole, lost", lambda c: c.whole_lost),
        ("p, whole", lambda c: p_value(c.whole_p_value)),
        note="Counts of tasks. The first p is the exact sign test, the second McNemar's.",
    )
    yield Table.of(
        "Test outputs",
        findings.results,
        *player,
        ("Solved", lambda r: percent(r.outputs_score)),
        labels=2,
        note=f"Percentages of the plan's {counted(outputs, 'test output')}.",
    )
    yield Table.of(
        "Effort",
        findings.results,
        *player,
        ("Tasks played", lambda r: r.n),
        ("Calls", lambda r: r.calls),
        ("Calls cut off", lambda r: r.truncated),
        ("Cost (USD)", lambda r: f"{r.cost_usd:.4f}"),
        labels=2,
        note="Totals over the tasks played.",
    )
    yield Table.of(
        "Refusals by the static check",
        [(c.model, c.refusals) for c in findings.comparisons if c.refusals and c.n],
        ("Model", lambda row: names[row[0]]),
        ("Refused without ECHO", lambda row: f"{row[1].pxk_refused:,} of {row[1].pxk_programs:,}"),
        ("With ECHO", lambda row: f"{row[1].echo_refused:,} of {row[1].echo_programs:,}"),
        ("ECHO's gain", lambda row: _points(row[1].gain + row[1].rest)),
        ("From refusals, at most", lambda row: _points(row[1].gain)),
        ("The rest", lambda row: _points(row[1].rest)),
        note="A point is 1% of score. "
        "The check refuses a program for a rule of ours, such as an import, and only ECHO's "
        "arm is told. Counted are the programs that the other submitted and all that ECHO checked. "
        "An output that only ECHO's arm solved may be due to them if a program of the other was "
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
        ("Right, as % of verified", lambda v: with_interval(v.precision, ".1%")),
        note="Counts of runs, one for each attempt at a task. The 95% interval in brackets takes "
        "them as independent.",
    )


def _points(share: float) -> str:
    return f"{100 * share:+z.1f} points".replace("-", "−")


def cases(records: Sequence[Record]) -> Iterator[Case]:
    names = short_names(record.model for record in records)
    for record in records:
        task, arms = record.task, record.arms.items()
        results = tuple(
            Block(label=ARMS(arm), text=_summary(p), badge=p.outcome, tone=TONES[p.outcome])
            for arm, p in arms
        )
        yield Case(
            title=task.id,
            subtitle=names[record.model],
            facets={
                "Model": (names[record.model],),
                "Outcome": tuple(f"{ARMS(arm)}: {played.outcome}" for arm, played in arms),
                "ECHO": tuple(sorted(_stories(record))),
            },
            sections=(
                Section(heading="Results", blocks=results),
                *_task(task),
                *(
                    Section(
                        heading=f"{ARMS(arm)}, attempt {n}", blocks=tuple(_attempt(task, attempt))
                    )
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
