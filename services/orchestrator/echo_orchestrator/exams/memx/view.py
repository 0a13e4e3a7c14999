"""The findings in words and tables, beside the first implementation's."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from echo_core.memx import Arm
from echo_orchestrator.exam import Row
from echo_orchestrator.exams.memx.findings import Check, Findings, Result
from echo_orchestrator.exams.memx.gate import too_few_seeds
from echo_orchestrator.exams.memx.plan import CONDITIONS, MemxPlan
from echo_orchestrator.exams.memx.play import Record
from echo_orchestrator.exams.memx.terms import ABOUT, ARMS, IDS, TERMS, spelt
from echo_orchestrator.report.text import UNDEFINED, listed, plural
from echo_orchestrator.report.view import Block, Case, Section, Table, View, filled

EXAM_COLUMNS = ((Arm.EMPTY, "A1"), (Arm.LEARNED, "A1"), (Arm.LEARNED, "A2"))
DEV_COLUMNS = (*EXAM_COLUMNS, (Arm.CEILING, "A1"))
IMPROVED_COLUMNS = ((Arm.POLICY_ONLY, "A1"), (Arm.IMPROVED, "A1"), (Arm.IMPROVED, "A2"))
ENDINGS = {"S": "success", "H": "harm", "T": "timeout"}
AIMS = {"successes": "enough successes", "harm": "limited harm", "waste": "limited waste"}
TWO_CHANGES = (
    f"The arm “{ARMS(Arm.IMPROVED)}” changes two things. Only what it gains over the "
    f"{ARMS(Arm.POLICY_ONLY)} is the memory's doing."
)
CAVEATS = (
    "With new ids (A2) each world has its own, so only what a thing looks like can carry over.",
    f"The arm with {ARMS(Arm.EMPTY)} learns by walking into things, so it dies in most worlds that "
    "have a hazard. That flatters every ratio against it.",
    "No language model takes part. Nothing is claimed outside these families.",
)


class _Checked(NamedTuple):
    prediction: str
    check: Check


def film_name(family: str) -> str:
    return f"film-{family.lower()}"


def describe(plan: MemxPlan, findings: Findings) -> View:
    charts = {
        f"outcomes-{condition.lower()}": f"How the worlds ended with {IDS[condition]}, by family "
        "and arm, over all macro-seeds. The error bars under a bar show how far the inner edges "
        "of successes and harm move, from the lowest macro-seed to the highest."
        for condition in CONDITIONS
    }
    charts |= {
        film_name(f.family): f"{f.family}, seed {f.seed}, with and without memory. The agent sees "
        "ids, not these colours."
        for f in findings.films
    }
    improved = [TWO_CHANGES] if Arm.IMPROVED in plan.chosen_arms else []
    return View(
        headline=_headline(plan, findings),
        tables=filled(_tables(plan, findings), TERMS, ARMS),
        about=ABOUT,
        conditions=_aims(plan),
        charts=charts,
        caveats=(*plan.notes, *improved, *CAVEATS),
    )


def _aims(plan: MemxPlan) -> dict[str, str]:
    return {
        one.id: listed(list(dict.fromkeys(AIMS[claim.measure] for claim in one.claims)))
        for one in plan.predictions
    }


def _mean(findings: Findings, rows: Sequence[Result], measure: str) -> str:
    values = [getattr(row, measure) for row in rows]
    if not values or None in values:
        return UNDEFINED
    return f"{sum(values) / findings.macro_seeds:.1f}"


def _pick(findings: Findings, arm: Arm, condition: str, family: str | None = None) -> list[Result]:
    return [
        row
        for row in findings.results
        if (row.arm, row.condition) == (arm, condition) and family in (None, row.family)
    ]


def _headline(plan: MemxPlan, findings: Findings) -> str:
    said = []
    for arm in (Arm.EMPTY, Arm.LEARNED, Arm.POLICY_ONLY, Arm.IMPROVED):
        same, fresh = (_pick(findings, arm, condition) for condition in CONDITIONS)
        if same and fresh:
            said.append(
                f"{ARMS(arm)} succeeds in {_mean(findings, same, 'successes')} with the same ids "
                f"and {_mean(findings, fresh, 'successes')} with new ones"
            )
            count = _mean(findings, same, "n").removesuffix(".0")
            worlds = f"{count} {plural('world', float(count))}"
    headline = f"Of {worlds} a macro-seed, {'; '.join(said)}." if said else "See the tables."
    return " ".join(filter(None, (headline, too_few_seeds(plan))))


def _tables(plan: MemxPlan, findings: Findings) -> Iterator[Table]:
    dev = plan.split == "dev"
    wanted = (*(DEV_COLUMNS if dev else EXAM_COLUMNS), *IMPROVED_COLUMNS)
    columns = [(arm, condition) for arm, condition in wanted if arm in plan.chosen_arms]
    columns = columns or [(arm, "A1") for arm in plan.chosen_arms]

    def cell(arm: Arm, condition: str, family: str | None = None) -> str:
        rows = _pick(findings, arm, condition, family)
        ours = f"{_mean(findings, rows, 'successes')}/{_mean(findings, rows, 'harm')}"
        if dev and family:
            ours = f"{sum(row.successes for row in rows)}/{sum(row.harm for row in rows)}"
        theirs = plan.original.get(f"{plan.split} {arm} {condition} {family or 'all'}")
        return f"{ours} ({theirs})" if theirs and not plan.limit else ours

    def waste(arm: Arm, condition: str) -> str:
        return _mean(findings, _pick(findings, arm, condition), "waste")

    def worlds(family: str | None = None) -> str:
        rows = _pick(findings, *columns[0], family)
        return str(sum(row.n for row in rows)) if dev and family else _mean(findings, rows, "n")

    subjects = {one.id: one.subject for one in plan.predictions}
    first = " In brackets, the first implementation's; ? where it published none."
    first *= bool(plan.original and not plan.limit)
    yield Table.of(
        "Successes / harm, by arm",
        plan.chosen_arms,
        ("Arm", ARMS),
        *((f"Successes / harm, {IDS[c]}", partial(cell, condition=c)) for c in CONDITIONS),
        note=f"Worlds, of {worlds().removesuffix('.0')}, as means over the macro-seeds.{first}",
    )
    yield Table.of(
        "Successes / harm, by family",
        dict.fromkeys(row.family for row in findings.results),
        ("Family", lambda family: family),
        ("Worlds", lambda family: worlds(family).removesuffix(".0")),
        *((f"{ARMS(arm)}, {IDS[c]}", partial(cell, arm, c)) for arm, c in columns),
        note=f"Worlds, as {'totals' if dev else 'means'} over the macro-seeds.{first}",
    )
    yield Table.of(
        "Waste, by arm",
        plan.chosen_arms,
        ("Arm", ARMS),
        *((f"Waste, {IDS[c]}", partial(waste, condition=c)) for c in CONDITIONS),
        note="Attempts in all families, as means over the macro-seeds.",
    )
    yield Table.of(
        "The gate's checks",
        (_Checked(one.id, check) for one in findings.predictions for check in one.checks),
        ("Condition", lambda c: f"{c.prediction} ({_aims(plan)[c.prediction]})"),
        ("Arm", lambda c: ARMS(subjects[c.prediction])),
        ("Measure", lambda c: spelt(c.check.what)),
        ("Against", lambda c: ARMS(c.check.against)),
        ("Its mean", lambda c: f"{c.check.subject_mean:g}"),
        ("The other's", lambda c: f"{c.check.against_mean:g}"),
        ("Requirement", lambda c: _requirement(c.check)),
        ("Holds", lambda c: "yes" if c.check.holds else "no"),
        labels=4,
        note="Means for a macro-seed, in worlds, or for waste in attempts. Each p is the exact "
        "one-sided Wilcoxon signed-rank test, under Holm's correction within its prediction at "
        f"α = {plan.alpha}.",
    )
    yield Table.of(
        "Reported, outside the gate",
        findings.asides,
        ("Id", lambda a: a.id),
        ("Claim", lambda a: spelt(a.text)),
        ("Found", lambda a: spelt(a.detail)),
        ("Holds", lambda a: "yes" if a.holds else "no"),
        labels=3,
    )
    yield Table(
        title="Frozen before the exam",
        columns=("What", "Version or sha256"),
        rows=(*findings.libraries.items(), *findings.memories.items()),
        labels=2,
    )


def _requirement(check: Check) -> str:
    return f"p = {check.p_value:g}" if check.ratio is None else f"{check.ratio:g} × the other's"


def cases(records: Sequence[Record]) -> Iterator[Case]:
    for record in records:
        item = record.item
        blocks = tuple(
            Block(label=ARMS(arm), text=counts.endings, code=True)
            for arm, counts in record.arms.items()
        )
        yield Case(
            title=f"{item.family}, {IDS[item.condition]}, macro-seed {item.macro_seed}",
            subtitle=f"seeds {item.seeds[0]} to {item.seeds[-1]}",
            facets={"Family": (item.family,), "Ids": (IDS[item.condition],)},
            sections=(
                Section(
                    heading="Each world: S for success, H for harm, T for out of time",
                    blocks=blocks,
                ),
            ),
        )


def exports(records: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
    for record in records:
        for name, trained in record.memories.items():
            yield f"memories/{name}.jsonl", trained.memory.lines.encode()


def rows(record: Record) -> Iterator[Row]:
    item = record.item
    shared = item.model_dump(include={"family", "condition", "macro_seed"})
    for arm, counts in record.arms.items():
        for seed, ending in zip(item.seeds, counts.endings, strict=True):
            yield shared | {"seed": seed, "arm": arm.value, "ending": ENDINGS[ending]}
