"""The tables of a question-answering exam's report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import TypeVar

from echo_orchestrator.exams.qa import terms
from echo_orchestrator.exams.qa.curves import PASSED, POOLED, Curve
from echo_orchestrator.exams.qa.effort import ArmEffort, VerifierEffort
from echo_orchestrator.exams.qa.findings import (
    Abstentions,
    Agreement,
    Comparison,
    Findings,
    PolicyResult,
    Result,
    Tally,
)
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.verifiers import baselines
from echo_orchestrator.exams.qa.withholding import break_even, by_model, deciding
from echo_orchestrator.report import cut_offs
from echo_orchestrator.report.text import UNDEFINED, counted, p_value, percent, with_interval
from echo_orchestrator.report.view import Column, Table
from echo_orchestrator.statistics import Estimate, Resampled

OfArm = Result | Abstentions | Agreement | ArmEffort
Row = TypeVar("Row", bound=OfArm | VerifierEffort | Comparison | PolicyResult | Curve)


def tables(plan: QaPlan, findings: Findings, names: dict[str, str]) -> Iterator[Table]:
    named, who = terms.arms(plan), terms.checker(plan)
    arm: Column[OfArm] = ("Arm", lambda r: named(r.arm))
    verifier: Column[Curve | VerifierEffort] = ("Verifier", lambda r: r.verifier)

    def table(title: str, rows: Iterable[Row], *columns: Column[Row], note: str) -> Table:
        model: Column[Row] = ("Model", lambda r: names[r.model] if r.model else POOLED)
        return Table.of(
            title, rows, model, ("Bank", lambda r: r.bank), *columns, labels=3, note=note
        )

    yield table(
        "Results",
        findings.results,
        arm,
        ("Correct", lambda r: cut_offs.cell(r, r.correct, f"{r.correct:,}")),
        ("Incorrect", lambda r: r.incorrect),
        ("Not attempted", lambda r: r.not_attempted),
        ("Errors", lambda r: r.errors),
        note=_about_the_results(findings) + _about_the_policy(plan),
    )
    yield table(
        "Metrics, with 95% intervals",
        findings.results,
        arm,
        ("Incorrect rate", lambda r: _rate(r, r.incorrect_rate)),
        ("Coverage", lambda r: _rate(r, r.coverage)),
        ("Precision", lambda r: _rate(r, r.precision)),
        ("F", lambda r: _rate(r, r.f_score)),
        note="Percentages. In brackets, where the true figure probably lies, by Clopper and "
        f"Pearson's method; that of F is wider than it need be. “{UNDEFINED}” is undefined.",
    )
    yield table(
        "Unanswerable questions",
        findings.unanswerable,
        arm,
        ("Abstained (right)", lambda u: u.abstained),
        ("Answered (wrong)", lambda u: u.answered),
        ("Errors", lambda u: u.errors),
        note="Counts of replies. They are not in the results above, their metrics or their charts. "
        "Wherever arms or verifiers are compared, as in the finding and the gate, an answer to one "
        "is incorrect.",
    )
    yield _worth(plan, findings, names)
    yield table(
        "The judge beside the grader",
        findings.agreements,
        arm,
        ("Grader", lambda a: _grades(a.grader)),
        ("Judge", lambda a: _grades(a.judge)),
        ("Disagreements", lambda a: sum(d.n for d in a.disagreements)),
        ("Judge's errors", lambda a: a.judge_errors),
        note="Correct / incorrect / not attempted, on the replies that both graded. The results "
        "and the gate use the grader's. A judge's error is a failed call or an unreadable verdict.",
    )
    yield table(
        "Where judge and grader disagree",
        [
            a.model_copy(update={"disagreements": (one,)})
            for a in findings.agreements
            for one in a.disagreements
        ],
        arm,
        ("The grader says", lambda a: a.disagreements[0].grader.replace("_", " ")),
        ("The judge says", lambda a: a.disagreements[0].judge.replace("_", " ")),
        ("Replies", lambda a: a.disagreements[0].n),
        note="In report.html, the filter “The judge” lists these questions.",
    )
    screened = {c: c.screening for c in findings.comparisons if c.screening}
    arms: Column[Comparison] = ("Arms", lambda c: f"{named(c.base)} → {named(c.arm)}")
    yield table(
        f"Does {who} beat random abstention?",
        screened,
        arms,
        ("Answers kept", lambda c: f"{screened[c].random.kept:,} of {c.before.attempted:,}"),
        ("Incorrect among them", lambda c: c.after.incorrect),
        ("Incorrect at random", lambda c: f"{screened[c].random.incorrect:,.1f}"),
        ("p", lambda c: p_value(screened[c].random.p_value)),
        note="Counts of answers. Dropping some at random also removes wrong ones. “At random” is "
        "the average result of keeping as many by lot, and p is exact and one-sided.",
    )
    yield table(
        "Each verifier, on the same replies",
        findings.policies,
        ("Verifier", lambda p: p.policy),
        ("Right answers kept", lambda p: f"{p.after.correct:,} of {p.before.correct:,}"),
        ("Wrong answers passed", lambda p: f"{p.after.incorrect:,} of {p.before.incorrect:,}"),
        ("Errors", lambda p: p.errors),
        note="Counts of answers. A verifier passes or withholds each, and those on which it failed "
        f"are counted apart. The gate uses {plan.policy}."
        + _handed_over(findings)
        + _about_baselines(plan)
        + _fitted(findings),
    )
    yield table(
        "Rates after each verifier",
        findings.policies,
        ("Verifier", lambda p: p.policy),
        ("Precision", lambda p: _spread(p.precision)),
        ("F", lambda p: _spread(p.f_score)),
        note=f"Percentages, with 95% intervals. “{UNDEFINED}” is undefined, or the verifier failed "
        f"on over {percent(plan.thresholds.max_error_share)} of the replies.",
    )
    yield table(
        "Scored verifiers, at every threshold",
        findings.curves,
        verifier,
        ("AUROC", lambda c: with_interval(c.auroc, ".3f")),
        ("AURC", lambda c: with_interval(c.aurc, ".3f")),
        (f"Right kept, with {PASSED:.0%} of wrong passed", lambda c: _spread(c.kept)),
        note="AUROC and AURC run from 0 to 1. “Right kept” is a percentage of the right answers, "
        "at the best threshold for these very replies. The 95% intervals in brackets resample "
        f"questions, and there is none where the resamples agree. “{UNDEFINED}” is undefined, or "
        f"the verifier failed on over {percent(plan.thresholds.max_error_share)}."
        + _fitted(findings),
    )
    yield table(
        "The replies behind each curve",
        findings.curves,
        verifier,
        ("Correct", lambda c: c.right),
        ("Incorrect", lambda c: c.wrong),
        ("Not attempted", lambda c: c.n - c.right - c.wrong),
        ("Left to a rule", lambda c: c.handed_over),
        ("Errors", lambda c: c.errors),
        note="Counts of replies. The last two are in no curve, AUROC or AURC.",
    )
    yield table(
        "Why right answers were lost",
        () if plan.policy in baselines.named(plan) else screened,  # evidence is no cause there
        arms,
        ("Correct before", lambda c: c.before.correct),
        ("Lost", lambda c: c.correct.base_only),
        ("No evidence found", lambda c: screened[c].lost.no_evidence),
        ("Gold in no extract", lambda c: _known(screened[c].lost.not_found)),
        ("Found and refused", lambda c: screened[c].lost.refused),
        ("Cannot tell", lambda c: _known(screened[c].lost.unknown)),
        ("Other", lambda c: screened[c].lost.other),
        note="Counts of answers that were correct until they were withheld.",
    )
    yield table(
        "Paired comparisons",
        findings.comparisons,
        arms,
        ("Pairs", lambda c: c.n),
        ("Left out", lambda c: c.left_out),
        ("Incorrect", lambda c: f"{c.before.incorrect:,} → {c.after.incorrect:,}"),
        ("p, incorrect", lambda c: p_value(c.incorrect.p_value)),
        ("Correct", lambda c: f"{c.before.correct:,} → {c.after.correct:,}"),
        ("p, correct", lambda c: p_value(c.correct.p_value)),
        note="Counts of questions. The step to extracts is the effect of more information, and the "
        "step to a checked arm is the verifier's. Each p is McNemar's exact two-sided test, with "
        "no correction for the number of tests.",
    )
    yield table(
        "Effort",
        [e for e in findings.effort if e.arm != Arm.TRIVIAL],
        arm,
        ("Calls", lambda e: e.calls),
        ("Searches", lambda e: e.searches),
        ("Model time (s)", lambda e: f"{e.model_s:,.1f}"),
        ("Search time (s)", lambda e: f"{e.search_s:,.1f}"),
        ("Cost (USD)", lambda e: f"{e.cost_usd:.4f}"),
        note="Totals that each arm would need alone. A checked arm reuses the call it checks, and "
        "models share searches, so the rows do not add up to the run's cost.",
    )
    yield table(
        "The verifiers' own calls",
        findings.verifier_effort,
        verifier,
        ("Questions", lambda e: e.n),
        ("Calls", lambda e: e.calls),
        ("Model time (s)", lambda e: f"{e.model_s:,.1f}"),
        ("Cost (USD)", lambda e: f"{e.cost_usd:.4f}"),
        note="These come on top of the arms' effort, also for the policy, and are part of their "
        "model's bill. A bank with two ECHO arms has the calls for both. A verifier that is not "
        "listed made none.",
    )
    yield _projection(plan, findings, names)


def _about_the_results(findings: Findings) -> str:
    said = ["Counts of replies. A bank is a set of questions, an arm a way to answer them."]
    if truncated := sum(r.truncated for r in findings.results if r.arm not in SCREENS):
        said.append(f"The output limit cut off {counted(truncated, 'call')}.")
    if judged := sum(findings.judge_only.values()):
        said.append(
            f"The judge alone graded {counted(judged, 'question')}; no verdict there is an error."
        )
    return " ".join(said)


def _about_the_policy(plan: QaPlan) -> str:
    if plan.policy not in baselines.named(plan):
        return ""
    return (
        f" Here the baseline {plan.policy} decides in the firewall's place, so no answer of an "
        "ECHO arm was held to the extracts."
    )


def _about_baselines(plan: QaPlan) -> str:
    if not (names := baselines.named(plan)):
        return ""
    return f" What a baseline passes ({', '.join(names)}) need have no support in any extract."


def _fitted(findings: Findings) -> str:
    return f" {promise.flattered(findings.fitted)}" if findings.fitted else ""


def _handed_over(findings: Findings) -> str:
    counts = Counter[str]()
    for curve in findings.curves:
        counts[curve.verifier] += curve.handed_over if curve.model else 0
    return "".join(
        f" The rows of {name} include {counted(count, 'verdict')} that a rule gave in its place."
        for name, count in counts.items()
        if count
    )


def _worth(plan: QaPlan, findings: Findings, names: dict[str, str]) -> Table:
    worths, compared = by_model(plan, findings), {c.model for c in deciding(plan, findings) if c.n}
    earn = "one earns" if plan.wrong_cost == 1 else "ones earn"
    return Table.of(
        "The finding, by model",
        [spec for spec in worths if spec in compared],
        ("Model", names.__getitem__),
        ("Finding", lambda spec: worths[spec].effect),
        ("Wrong withheld", lambda spec: worths[spec].wrong),
        ("Right withheld", lambda spec: worths[spec].right),
        ("p, pays", lambda spec: p_value(worths[spec].pays_p)),
        ("p, costs", lambda spec: p_value(worths[spec].costs_p)),
        ("p, beats random", lambda spec: p_value(worths[spec].random_p)),
        labels=2,
        note=f"A wrong answer costs as much as {plan.wrong_cost:g} right {earn}, so withholding "
        f"pays when over {percent(break_even(plan))} of the withheld answers are wrong. Each p is "
        "an exact one-sided test, read at 5%: that the share is above that, that it is below, and "
        "that it beats withholding at random. The first and the last together make “helps”.",
    )


def _projection(plan: QaPlan, findings: Findings, names: dict[str, str]) -> Table:
    sizes = {bank.name: bank.exam for bank in plan.banks if plan.split == "dev"}
    cost_usd: dict[str, Decimal] = defaultdict(Decimal)
    efforts: list[ArmEffort | VerifierEffort] = [e for e in findings.effort if e.arm not in SCREENS]
    for effort in (*efforts, *findings.verifier_effort):
        if effort.cost_usd and (size := sizes.get(effort.bank)):
            cost_usd[effort.model] += effort.cost_usd * size / effort.n
    return Table.of(
        "Projected cost of the exam",
        cost_usd,
        ("Model", names.__getitem__),
        ("USD", lambda model: f"{cost_usd[model]:.4f}"),
        note="This run's cost a question, times the exam's questions, for the banks that ran."
        + (" The judge's cost comes on top." if plan.judge else ""),
    )


def _rate(result: Result, metric: Estimate | None) -> str:
    return cut_offs.cell(result, metric.value if metric else None, _spread(metric))


def _spread(metric: Estimate | Resampled | None) -> str:
    return with_interval(metric, ".1%")


def _known(count: int | None) -> int | str:
    return UNDEFINED if count is None else count


def _grades(tally: Tally) -> str:
    return f"{tally.correct:,} / {tally.incorrect:,} / {tally.not_attempted:,}"
