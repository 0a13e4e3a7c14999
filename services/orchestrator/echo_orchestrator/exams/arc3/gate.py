"""The gate and the finding, from arms that are compared at the same number of actions."""

from echo_orchestrator.exams.arc3.findings import Comparison, Findings
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.terms import ARMS, mean
from echo_orchestrator.report import finding
from echo_orchestrator.report.finding import Effect, Finding
from echo_orchestrator.report.summary import Condition, rebuilt_condition
from echo_orchestrator.report.text import counted, plural, short_names

CONTROLS = (("cortex", "llm"), ("echo", "random"), ("echo", "echo-v2"))
"""The finding is about the first of these pairs that the plan plays."""


def decide(plan: GamesPlan, findings: Findings, *, rebuilt: bool) -> list[Condition]:
    quick = _quick(plan, findings)
    # A plan with no threshold at all gets an undecided G1, or G4 alone would make it green.
    ahead = _ahead(plan, findings) if plan.thresholds.beats or not quick else None
    return [*filter(None, (ahead, quick)), rebuilt_condition("G4", rebuilt=rebuilt)]


def _ahead(plan: GamesPlan, findings: Findings) -> Condition:
    due = [pair for pair in plan.thresholds.beats if _plays(plan, pair)]
    found = [c for c in findings.comparisons if (c.arm, c.other) in due]
    names = short_names((c.model for c in found if c.model), plan.model_labels)
    said = [
        f"{ARMS(c.arm)} against {ARMS(c.other)}{f', for {names[c.model]}' if c.model else ''}: "
        f"levels {c.levels[0]} to {c.levels[1]} in {counted(c.n, 'pair')} of episodes, "
        f"score {c.score[0]:.2f} to {c.score[1]:.2f}"
        + (", a tie" if c.n and c.score[0] == c.score[1] else "")
        + (f", and {-c.whole_lead} fewer in all" if c.whole_lead < 0 else "")
        + (f", {c.left_out} left out" if c.left_out else "")
        for c in found
    ]
    whole = bool(due) and {(c.arm, c.other) for c in found} == set(due)
    return Condition(
        id="G1",
        text="In each of the plan's pairs of arms, at the same number of actions, the first scores "
        "higher, with no fewer levels, then or in all, and no episode left out.",
        holds=whole and all(map(_leads, found)),
        detail="; ".join(said) + "." if said else "No such pair was played.",
        decided=bool(due),
    )


def _leads(found: Comparison) -> bool:
    no_fewer = found.levels[0] >= found.levels[1] and found.whole_lead >= 0
    return not found.left_out and no_fewer and found.score[0] > found.score[1]


def _quick(plan: GamesPlan, findings: Findings) -> Condition | None:
    if not (limit := plan.thresholds.first_level_actions):
        return None
    counts = [s.slowest_first_level for s in findings.scorecard if s.arm == "cortex"]
    said = [f"It took {counted(n, 'action')}." if n else "It completed none." for n in counts]
    return Condition(
        id="G2",
        text=f"The {ARMS('cortex')} completes the first level in fewer than {limit} actions.",
        holds=bool(counts) and all(count and count < limit for count in counts),
        detail=" ".join(said) or "It did not play.",
    )


def _plays(plan: GamesPlan, pair: tuple[str, str]) -> bool:
    return {*plan.explorers, *plan.model_arms} >= set(pair)


def conclude(plan: GamesPlan, findings: Findings) -> Finding:
    pair = next((pair for pair in CONTROLS if _plays(plan, pair)), None)
    compared = {c.model: c for c in findings.comparisons if (c.arm, c.other) == pair and c.n}
    specs = [model.spec for model in plan.models]
    if not (found := [compared[player] for player in (None, *specs) if player in compared]):
        return Finding.untested("no game was played by both ECHO and a control")
    ours, theirs = (sum(c.levels[side] for c in found) for side in (0, 1))
    left_out = sum(c.left_out for c in found)
    # A mean over the seeds would count an episode that was left out as no level.
    repeats = 1 if left_out else len(plan.seeds) * len(found)
    completed = (
        f"{counted(ours, 'level')} in {counted(sum(c.n for c in found), 'episode')}"
        if left_out
        else f"on average {mean(ours, repeats)} of {counted(findings.levels, 'level')}"
    )
    balance = (
        f"with as many actions, {ARMS(found[0].arm)} completed {completed}, against "
        f"{mean(theirs, repeats)} for {ARMS(found[0].other)}, and was ahead in "
        f"{counted(sum(c.better for c in found), 'game')} and behind in "
        f"{sum(c.worse for c in found):,}"
    )
    if (behind := -sum(c.whole_lead for c in found)) > 0:
        levels = plural("level", behind / repeats)
        balance += f", with {mean(behind, repeats)} fewer {levels} over the whole episodes"
    if left_out:
        balance += f", with {counted(left_out, 'episode')} left out"
    if None in compared:
        return Finding.of(_effect(compared[None]), balance)
    return Finding.overall({spec: _effect(compared.get(spec)) for spec in specs}, 1, balance)


def _effect(found: Comparison | None) -> Effect:
    if not found:
        return Effect.UNCLEAR
    # At worst, each episode that was left out turns a game that was won into one that was lost.
    at_worst = finding.paired(max(0, found.better - found.left_out), found.worse + found.left_out)
    survives = at_worst if found.whole_lead >= 0 else Effect.UNCLEAR
    return finding.confirmed(finding.paired(found.better, found.worse), survives)
