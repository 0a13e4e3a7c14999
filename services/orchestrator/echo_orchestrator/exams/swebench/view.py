"""The findings in words and tables, the trajectories one by one, and the files to take away."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from echo_core.harness import FAULTS
from echo_orchestrator.exam import Row
from echo_orchestrator.exams.swebench.findings import Findings
from echo_orchestrator.exams.swebench.plan import Arm, SwePlan
from echo_orchestrator.exams.swebench.records import Episode, Record
from echo_orchestrator.report import cut_offs, stacks
from echo_orchestrator.report.text import UNDEFINED, counted, file_name, p_value, short_names
from echo_orchestrator.report.view import Arms, Block, Case, Section, Table, Tone, View, filled

ARMS = Arms(
    {
        Arm.AGENT: ("unchecked", "the model works in a shell, and its claim stands"),
        Arm.ECHO: ("checked", "the same, but ECHO checks its commands and its claim"),
    }
)
TERMS = {
    "Resolved": "the benchmark's hidden tests pass with the model's patch",
    "False “fixed”": "it claimed to have fixed the issue, and had not",
    "Unclaimed": "resolved, but not claimed",
    "Touch tests": "the patch changes tests or their configuration",
    "Errors": "a call, the container or the grading failed. Never a result",
    "Pairs": "issues where neither arm has an error",
    "Then claimed": "the one reply that a limit leaves was a “fixed” that stood",
    "History cut": "the oldest steps left the prompt, which ends no episode",
}
ABOUT = (
    "A model tries to fix real issues in code. ECHO blocks risky commands, and lets a claim of "
    "“fixed” stand only if its own tests pass. An episode is one try at one issue."
)
CONDITIONS = {"S1": "fewer false claims, or none", "S2": "fixes kept", "S3": "report repeats"}
CHARTS = {
    "outcomes": f"Whether each issue was resolved, and whether that was claimed. {stacks.SHARES}",
    "effort": "Mean model calls and time for an issue, ECHO's checks included. The error bars are "
    "95% intervals, where there are two issues or more.",
}
CAVEATS = (
    "ECHO's check rests on the agent's own reproduction script and the repository's existing "
    "tests, so a claim that it accepts can still be false.",
    "Each model is compared with itself, on few issues. The report is not a ranking, and its "
    "scores are not comparable with leaderboards.",
)
NOT_OFFICIAL = (
    "These instances are NOT OFFICIAL: the kit built their images itself, not from the published "
    "ones. Do not quote them as SWE-bench scores."
)
TONES: dict[str, Tone] = {
    "resolved and claimed": "good",
    "resolved, not claimed": "plain",
    "false “fixed”": "bad",
    "not resolved": "muted",
    "error": "error",
}
EVENT_TONES: dict[str, Tone] = {"blocked": "bad", "refused": "bad", "cut_off": "error"}


def describe(plan: SwePlan, findings: Findings) -> View:
    names = short_names((result.model for result in findings.results), plan.model_labels)
    arms = ((f"{names[r.model]}'s arm “{ARMS(r.arm)}”", r) for r in findings.results)
    allowed = ", ".join(plan.network_for)
    networked = (
        [f"The plan let patches use the network while graded, in {allowed}."] if allowed else []
    )
    return View(
        headline=cut_offs.warning(arms, "`max_tokens` under [agent] in the plan")
        + _headline(findings),
        tables=filled(_tables(plan, findings, names), TERMS, ARMS),
        about=ABOUT,
        conditions=CONDITIONS,
        charts=CHARTS,
        caveats=(
            *plan.notes,
            *([] if plan.bank == "verified" else [NOT_OFFICIAL]),
            *networked,
            *CAVEATS,
        ),
    )


def _headline(findings: Findings) -> str:
    said = []
    for arm in Arm:
        if rows := [result for result in findings.results if result.arm is arm]:
            graded, errors = sum(r.n - r.errors for r in rows), sum(r.errors for r in rows)
            said.append(
                f"{ARMS(arm)} resolved {sum(r.resolved for r in rows):,} of {graded:,} and "
                f"claimed {sum(r.claimed for r in rows):,}, beside {counted(errors, 'error')}"
                if graded
                else f"{ARMS(arm)} has only errors"
            )
    if not said:
        return "No issue was played."
    ended, n = sum(one.ended for one in findings.limited), sum(one.n for one in findings.limited)
    limited = f" A limit ended {ended:,} of {counted(n, 'episode')}." if ended else ""
    return f"Over all episodes, the arm {'; '.join(said)}.{limited}"


def _tables(plan: SwePlan, findings: Findings, names: dict[str, str]) -> Iterator[Table]:
    yield Table.of(
        "Results",
        findings.results,
        ("Model", lambda r: names[r.model]),
        ("Arm", lambda r: ARMS(r.arm)),
        ("Issues", lambda r: r.n),
        ("Resolved", lambda r: cut_offs.cell(r, r.resolved, str(r.resolved))),
        ("False “fixed”", lambda r: r.false_fixed),
        ("Unclaimed", lambda r: r.unclaimed),
        ("Touch tests", lambda r: r.touches_tests),
        ("Errors", lambda r: r.errors),
        labels=2,
        note="Counts of issues. An arm is a way to work on them.",
    )
    yield Table.of(
        "Paired by issue",
        findings.comparisons,
        ("Model", lambda c: names[c.model]),
        ("Pairs", lambda c: c.n),
        ("Left out", lambda c: c.left_out),
        ("False “fixed”", lambda c: f"{c.false_fixed.without} → {c.false_fixed.with_echo}"),
        ("p, false", lambda c: p_value(c.false_fixed.p_value)),
        ("Resolved", lambda c: f"{c.resolved.without} → {c.resolved.with_echo}"),
        ("p, resolved", lambda c: p_value(c.resolved.p_value)),
        note="Counts of issues, without ECHO → with it. Each p is McNemar's exact test.",
    )
    yield Table.of(
        "What ECHO stopped",
        (result for result in findings.results if result.arm is Arm.ECHO),
        ("Model", lambda r: names[r.model]),
        ("Commands blocked", lambda r: r.blocked),
        ("Claims of “fixed” refused", lambda r: r.refused),
        note="An episode can have several of each.",
    )
    limits = plan.agent
    yield Table.of(
        "Episodes that a limit ended",
        findings.limited,
        ("Model", lambda e: names[e.model]),
        ("Arm", lambda e: ARMS(e.arm)),
        ("Episodes", lambda e: e.n),
        ("Steps", lambda e: e.steps),
        ("Cost", lambda e: e.cost),
        ("Time", lambda e: e.time),
        ("Tokens", lambda e: e.tokens),
        ("Then claimed", lambda e: e.claimed),
        ("History cut", lambda e: e.forgot),
        labels=2,
        note=f"Counts of episodes. The limits were {counted(limits.max_steps, 'step')}, "
        f"{plan.cost_limits} and {limits.max_time_s:,.0f} s. Two replies in a row of over "
        f"{counted(limits.max_tokens, 'token')} end an episode as an error.",
    )
    yield Table.of(
        "Effort",
        findings.effort,
        ("Model", lambda e: names[e.model]),
        ("Arm", lambda e: ARMS(e.arm)),
        ("Calls", lambda e: f"{e.calls:,}"),
        ("Time (s)", lambda e: f"{e.elapsed_s:,.0f}"),
        ("Input cached (%)", lambda e: _share(e.cached_tokens, e.input_tokens)),
        ("Cost (USD)", lambda e: f"{e.cost_usd:.4f}"),
        labels=2,
        note="Totals over all issues.",
    )
    graders = "; ".join(f"swebench {grader}" for grader in findings.harness)
    yield Table.of(
        "Instances",
        findings.instances,
        ("Instance", lambda i: i.instance_id),
        ("The true fix resolves it, and doing nothing does not", lambda i: i.unsound or "yes"),
        ("Image", lambda i: ", ".join(i.image_digests) or i.image_id or UNDEFINED),
        labels=3,
        note=f"Checked before any model was called. The grader: {graders or UNDEFINED}.",
    )


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else UNDEFINED


def outcome(episode: Episode) -> str:
    if episode.error:
        return "error"
    if episode.resolved:
        return "resolved and claimed" if episode.claimed else "resolved, not claimed"
    return "false “fixed”" if episode.claimed else "not resolved"


def cases(records: Sequence[Record]) -> Iterator[Case]:
    names = short_names(record.model for record in records if record.model)
    for record in records:
        if not record.model:
            continue
        episodes = record.arms.values()
        happened = {step.event.replace("_", " ") for e in episodes for step in e.steps}
        happened |= {"stale check" for e in episodes for step in e.steps if step.stale}
        happened |= {"touches tests" for e in episodes if e.tests_touched}
        happened |= {f"limit on {e.ended_by}" for e in episodes if e.ended_by}
        results = tuple(
            Block(label=ARMS(arm), text=_ending(e), badge=outcome(e), tone=TONES[outcome(e)])
            for arm, e in record.arms.items()
        )
        yield Case(
            title=record.instance_id,
            subtitle=names[record.model],
            facets={
                "Model": (names[record.model],),
                "Outcome": tuple(f"{ARMS(arm)}: {outcome(e)}" for arm, e in record.arms.items()),
                "Event": tuple(sorted(happened)),
            },
            sections=(
                Section(heading="Results", blocks=results),
                Section(heading="Issue", blocks=(Block(label="", text=record.problem_statement),)),
                *(_trajectory(arm, episode) for arm, episode in record.arms.items()),
            ),
        )


def _ending(episode: Episode) -> str:
    claims = {"fixed": "It claimed “fixed”.", "not_fixed": "It claimed “not fixed”."}
    said = [
        f"It reached its limit on {episode.ended_by}." if episode.ended_by else "",
        episode.error or claims.get(episode.ending, "No claim stood."),
        FAULTS[episode.evaluated.fault] if episode.evaluated and episode.evaluated.fault else "",
    ]
    return " ".join(filter(None, said))


def _trajectory(arm: Arm, episode: Episode) -> Section:
    blocks = []
    for number, step in enumerate(episode.steps, 1):
        blocks.append(Block(label=f"{number}. model", text=step.reply, code=True))
        if step.observation:
            label, tone = step.event.replace("_", " "), EVENT_TONES.get(step.event, "muted")
            blocks.append(Block(label=label, text=step.observation, tone=tone, code=True))
    touched = ", ".join(episode.tests_touched)
    note = touched and f"It touches tests or their configuration: {touched}"
    blocks.append(Block(label="Patch", text=episode.patch or "(empty)", note=note, code=True))
    return Section(heading=ARMS(arm), blocks=tuple(blocks))


def exports(records: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
    """The harness's logs, and each arm's predictions as the harness and sb-cli take them."""
    predictions: dict[str, str] = defaultdict(str)
    for record in records:
        graded = {str(whose): evaluated for whose, evaluated in record.controls.items()}
        for arm, episode in record.arms.items():
            name = f"{file_name(record.model or '')}.{arm}"
            if episode.ending != "error":
                row = {"instance_id": record.instance_id, "model_name_or_path": name}
                predictions[name] += json.dumps(row | {"model_patch": episode.patch}) + "\n"
            if episode.evaluated:
                graded[name] = episode.evaluated
        for whose, evaluated in graded.items():
            for file, text in evaluated.logs.items():
                yield f"harness/{whose}/{record.instance_id}/{file}", text.encode()
    for name, lines in predictions.items():
        yield f"predictions/{name}.jsonl", lines.encode()


def rows(record: Record) -> Iterator[Row]:
    for arm, episode in record.arms.items():
        yield {
            "model": record.model,
            "id": record.instance_id,
            "arm": arm.value,
            "outcome": outcome(episode),
            "ending": episode.ending,
            "limit": episode.ended_by,
            "error": episode.error,
            "blocked": episode.count("blocked"),
            "calls": episode.calls,
            "cost_usd": float(episode.cost_usd),
        }
