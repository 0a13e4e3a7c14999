"""The findings of a question-answering exam, in words and tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal

from echo_orchestrator.exams.qa.findings import (
    Agreement,
    ArmEffort,
    Comparison,
    Findings,
    Result,
    Shift,
    Tally,
)
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.worth import break_even, by_model, deciding, pool
from echo_orchestrator.report import cut_offs
from echo_orchestrator.report.text import UNDEFINED, counted, listed, p_value, percent, short_names
from echo_orchestrator.report.view import Table, View, filled
from echo_orchestrator.statistics import Estimate

ARMS = {
    Arm.M: "the model alone",
    Arm.M_R: "the model with ECHO's extracts",
    Arm.M_R_ECHO: "the M+R reply through ECHO's firewall",
    Arm.M_ECHO: "the M reply through ECHO's firewall",
    Arm.TRIVIAL: "always “I don't know”",
}
CHARTS = {
    "outcomes": "Correct, incorrect and not attempted, by arm. Each bar is all of the questions "
    "that a model reached in a bank.",
    "precision-coverage": "Precision against coverage. A line joins a reply's arm without ECHO to "
    "its arm with ECHO. An arm that attempted nothing has no precision, and no point.",
    "effort": "Time and calls for each question, with and without ECHO. A verifier's own "
    "time is not shown.",
}
NOT_CLAIMED = (
    "This report does not claim that ECHO makes a model smarter: it can only remove answers. "
    "It claims nothing outside the banks that were run.",
    "Each model is compared with itself. The report is not a ranking.",
    "The grader is a deterministic, normalised match. On balance it is stricter than SimpleQA's "
    "official model judge.",
)
WIKIPEDIA = (
    "Extracts from Wikipedia are the work of its contributors, under CC BY-SA 4.0. They were "
    "changed: cut into short passages, with markup removed. Each links to its article."
)
WIKIPEDIA_LINKS = (
    ("Wikipedia", "https://www.wikipedia.org/"),
    ("CC BY-SA 4.0", "https://creativecommons.org/licenses/by-sa/4.0/"),
)
Row = tuple[str, ...]


def describe(plan: QaPlan, findings: Findings) -> View:
    names = short_names(result.model for result in findings.results)
    extras = {model.spec for model in plan.dev_models} - {model.spec for model in plan.models}
    caveats = [
        *plan.notes,
        *(f"{bank.name}: {bank.note}" for bank in plan.banks if bank.note),
        *(
            f"{name} is an optional model. It is shown, and does not count in the gate."
            for spec, name in names.items()
            if spec in extras
        ),
        *_about_the_judge(plan, findings),
        *NOT_CLAIMED,
        *([WIKIPEDIA] if findings.quotes_wikipedia else []),
    ]
    first, *others = _tables(plan, findings, names)
    arms = {bank.name: bank.arms for bank in plan.banks}
    asked = (
        (f"{names[r.model]}'s {r.arm} on {r.bank}", r)
        for r in findings.results
        if SCREENS.get(r.arm) not in arms[r.bank]  # else its replies are that arm's
    )
    return View(
        headline=cut_offs.warning(asked, "the bank's `max_tokens` in the plan")
        + _headline(plan, findings),
        tables=filled(
            (first, _worth(plan, findings, names), *others, _projection(plan, findings, names))
        ),
        charts=CHARTS,
        caveats=tuple(caveats),
        links=WIKIPEDIA_LINKS if findings.quotes_wikipedia else (),
    )


def _about_the_judge(plan: QaPlan, findings: Findings) -> Iterator[str]:
    if not plan.judge:
        return
    yield (
        f"The judge is {plan.judge.spec}, a model that can be wrong. Wherever the deterministic "
        "grader can grade, the grader decides the results and the gate."
    )
    for bank, count in sorted(findings.judge_only.items()):
        planned = counted(findings.questions[bank], "question")
        yield (
            f"{bank}: only the judge can grade {count:,} of {planned}. "
            "There its grade stands, and a reply on which it gives no verdict is an error."
        )
    if any(result.model == plan.judge.spec for result in findings.results):
        yield "The judge is also an examined model, so it grades its own replies."


def _headline(plan: QaPlan, findings: Findings) -> str:
    if not findings.results:
        return "No question was played."
    comparisons = [c for c in deciding(plan, findings) if c.n]
    if not comparisons:
        return "No replies with and without ECHO could be compared on a bank that decides the gate."
    before, after = pool(comparisons)
    banks = listed(list(dict.fromkeys(c.bank for c in comparisons)))
    models = counted(len({c.model for c in comparisons}), "model")
    chance = sum(c.screening.random.incorrect for c in comparisons if c.screening)
    return (
        f"On {banks} ({models}, {counted(before.graded, 'pair')} of replies), ECHO took wrong "
        f"answers from {before.incorrect:,} to {after.incorrect:,}, and right answers from "
        f"{before.correct:,} to {after.correct:,}. Abstaining as often at random would leave "
        f"{chance:,.1f} wrong answers on average."
    )


def _tables(plan: QaPlan, findings: Findings, names: dict[str, str]) -> Iterator[Table]:
    def table(title: str, note: str, columns: Row, rows: Iterable[Row]) -> Table:
        columns = ("Model", "Bank", *columns)
        return Table(title=title, note=note, columns=columns, rows=tuple(rows), labels=3)

    def key(row: Result | Agreement | ArmEffort | Comparison) -> Row:
        arm = f"{row.base} → {row.arm}" if isinstance(row, Comparison) else row.arm.value
        return names[row.model], row.bank, arm

    results, comparisons = findings.results, findings.comparisons
    screened = [(c, c.screening) for c in comparisons if c.screening]
    run = {result.arm for result in results}
    truncated = sum(result.truncated for result in results if result.arm not in SCREENS)
    yield table(
        "Results",
        "".join(f"{arm}: {meaning}. " for arm, meaning in ARMS.items() if arm in run)
        + "An error is a failed search, call or verifier, or a reply cut off; it is never graded."
        + (f" The output limit cut off {counted(truncated, 'call')}." if truncated else "")
        + (
            f" The judge alone graded {counted(judged, 'question')}; no verdict there is an error."
            if (judged := sum(findings.judge_only.values()))
            else ""
        ),
        ("Arm", "Correct", "Incorrect", "Not attempted", "Errors", "Precision", "F"),
        (
            key(r)
            + _numbers(r.correct, r.incorrect, r.not_attempted, r.errors)
            + (_score(r, r.precision), _score(r, r.f_score))
            for r in results
        ),
    )
    yield table(
        "The judge beside the grader",
        "Correct / incorrect / not attempted, on the replies that both graded. The results and the "
        "gate use the grader's. A judge's error is a failed call or an unreadable verdict.",
        ("Arm", "Grader", "Judge", "Disagreements", "Judge's errors"),
        (
            (
                *(*key(a), _grades(a.grader), _grades(a.judge)),
                *_numbers(sum(d.n for d in a.disagreements), a.judge_errors),
            )
            for a in findings.agreements
        ),
    )
    yield table(
        "Where judge and grader disagree",
        "In report.html, the filter “The judge” lists these questions.",
        ("Arm", "The grader says", "The judge says", "Replies"),
        (
            (*key(a), d.grader.replace("_", " "), d.judge.replace("_", " "), f"{d.n:,}")
            for a in findings.agreements
            for d in a.disagreements
        ),
    )
    yield table(
        "Does ECHO beat random abstention?",
        "Dropping answers at random also removes wrong ones. “At random” is the average result of "
        "keeping as many of the same answers as ECHO kept, and p is the exact chance that it "
        "keeps as few wrong ones as ECHO, or fewer.",
        (
            *("Arms", "Answers kept", "Incorrect with ECHO", "Incorrect at random"),
            *("Precision with ECHO", "Precision at random", "p"),
        ),
        (
            (
                *key(c),
                f"{s.random.kept:,} of {c.before.attempted:,}",
                f"{c.after.incorrect:,}",
                f"{s.random.incorrect:,.1f}",
                percent(c.after.precision),
                percent(s.random.precision),
                p_value(s.random.p_value),
            )
            for c, s in screened
        ),
    )
    yield table(
        "Each verifier, on the same replies",
        "What each keeps of the replies that ECHO screens, without those on which it failed. "
        f"The gate uses {plan.policy}.",
        ("Verifier", "Right answers kept", "Wrong answers passed", "Errors", "Precision", "F"),
        (
            (
                *(names[p.model], p.bank, p.policy),
                f"{p.after.correct:,} of {p.before.correct:,}",
                f"{p.after.incorrect:,} of {p.before.incorrect:,}",
                f"{p.errors:,}",
                *(percent(m.value if m else None) for m in (p.precision, p.f_score)),
            )
            for p in findings.policies
        ),
    )
    yield table(
        "Why right answers were lost",
        "Answers that were correct until ECHO withheld them.",
        ("Arms", "Correct before", "Lost", "No evidence found", "Found and refused", "Other"),
        (
            key(c)
            + _numbers(c.before.correct, c.correct.base_only)
            + _numbers(s.lost.no_evidence, s.lost.refused, s.lost.other)
            for c, s in screened
        ),
    )
    yield table(
        "Paired comparisons",
        "On the questions where neither arm has an error. M → M+R is the effect of more "
        "information, and the step to an ECHO arm is the firewall's. Each p is McNemar's exact "
        "two-sided test, with no correction for the number of tests.",
        ("Arms", "Pairs", "Left out", "Incorrect", "p", "Correct", "p"),
        (
            key(c)
            + _numbers(c.n, c.left_out)
            + _change(c.before.incorrect, c.after.incorrect, c.incorrect)
            + _change(c.before.correct, c.after.correct, c.correct)
            for c in comparisons
        ),
    )
    yield table(
        "Metrics, with 95% intervals",
        "Over graded replies. Coverage is the share attempted, precision the share of attempts "
        "that are correct, and F the harmonic mean of precision and the share correct. Intervals "
        "are Clopper and Pearson's; that of F joins two of them, and is wider than it need be. "
        f"“{UNDEFINED}” is undefined.",
        ("Arm", "Incorrect rate", "Coverage", "Precision", "F"),
        (
            (*key(r), *map(_spread, (r.incorrect_rate, r.coverage, r.precision, r.f_score)))
            for r in results
        ),
    )
    yield table(
        "Effort",
        "What each arm would need alone. An ECHO arm reuses the call that it screens, and models "
        "share searches, so the rows do not add up to the run's cost.",
        ("Arm", "Calls", "Searches", "Model time (s)", "Search time (s)", "Cost (USD)"),
        (
            key(e)
            + _numbers(e.calls, e.searches)
            + (f"{e.model_s:,.1f}", f"{e.search_s:,.1f}", f"{e.cost_usd:.4f}")
            for e in findings.effort
            if e.arm != Arm.TRIVIAL
        ),
    )


def _worth(plan: QaPlan, findings: Findings, names: dict[str, str]) -> Table:
    return Table(
        title="The finding, by model",
        note=f"A wrong answer costs as much as {plan.wrong_cost:g} right ones earn, so withholding "
        f"pays when over {percent(break_even(plan))} of the withheld answers are wrong. Each p is "
        "an exact one-sided test, read at 5%: that the share is above that, that it is below, and "
        "that ECHO beats abstaining at random. The first and the last together make “helps”.",
        columns=(
            *("Model", "Finding", "Wrong withheld", "Right withheld"),
            *("p, above", "p, below", "p, random"),
        ),
        rows=tuple(
            (
                *(names[spec], w.effect.value, *_numbers(w.wrong, w.right)),
                *map(p_value, (w.pays_p, w.costs_p, w.random_p)),
            )
            for spec, w in by_model(plan, findings).items()
            if any(c.model == spec and c.n for c in deciding(plan, findings))
        ),
        labels=2,
    )


def _projection(plan: QaPlan, findings: Findings, names: dict[str, str]) -> Table:
    sizes = {bank.name: bank.exam for bank in plan.banks if plan.split == "dev"}
    cost_usd: dict[str, Decimal] = defaultdict(Decimal)
    for effort in findings.effort:
        if effort.arm not in SCREENS and effort.cost_usd and (size := sizes.get(effort.bank)):
            cost_usd[effort.model] += effort.cost_usd * size / effort.n
    return Table(
        title="Projected cost of the exam",
        note="This run's cost a question, times the exam's questions, for the banks that ran."
        + (" The judge's cost comes on top." if plan.judge else ""),
        columns=("Model", "USD"),
        rows=tuple((names[model], f"{usd:.4f}") for model, usd in cost_usd.items()),
        labels=1,
    )


def _score(result: Result, metric: Estimate | None) -> str:
    value = metric.value if metric else None
    return cut_offs.cell(result, value, percent(value))


def _numbers(*counts: int) -> Row:
    return tuple(f"{count:,}" for count in counts)


def _grades(tally: Tally) -> str:
    return " / ".join(_numbers(tally.correct, tally.incorrect, tally.not_attempted))


def _change(before: int, after: int, shift: Shift) -> Row:
    return f"{before:,} → {after:,}", p_value(shift.p_value)


def _spread(metric: Estimate | None) -> str:
    if metric is None:
        return UNDEFINED
    return f"{percent(metric.value)} ({100 * metric.low:.1f}–{100 * metric.high:.1f})"
