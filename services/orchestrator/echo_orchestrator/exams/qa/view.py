"""The findings of a question-answering exam, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from echo_core.firewall import RULES
from echo_orchestrator.exams.qa import replies, risk_chart, terms
from echo_orchestrator.exams.qa.brought import scores
from echo_orchestrator.exams.qa.charts import CAPTIONS
from echo_orchestrator.exams.qa.findings import Comparison, Findings
from echo_orchestrator.exams.qa.plan import LABELS, SCREENS, QaPlan
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.tables import tables
from echo_orchestrator.exams.qa.withholding import deciding, pool
from echo_orchestrator.report import cut_offs
from echo_orchestrator.report.text import counted, listed, plural, short_names
from echo_orchestrator.report.view import View, filled

NOT_CLAIMED = (
    "This report does not claim that ECHO makes a model smarter: it can only remove answers. "
    "It claims nothing outside the banks that were run.",
    "Each model is compared with itself. The report is not a ranking.",
)
THE_GRADER = (
    "The grader is a deterministic, normalised match. On balance it is stricter than SimpleQA's "
    "official model judge."
)
WIKIPEDIA = (
    "Extracts from Wikipedia are the work of its contributors, under CC BY-SA 4.0. They were "
    "changed: cut into short passages, with markup removed. Each links to its article."
)
WIKIPEDIA_LINKS = (
    ("Wikipedia", "https://www.wikipedia.org/"),
    ("CC BY-SA 4.0", "https://creativecommons.org/licenses/by-sa/4.0/"),
)


def describe(plan: QaPlan, findings: Findings) -> View:
    names = short_names((result.model for result in findings.results), plan.model_labels)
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
        *replies.caveats(plan),
        *scores.caveats(plan),
        *NOT_CLAIMED,
        *([] if plan.grader == LABELS else [THE_GRADER]),
        *([WIKIPEDIA] if findings.quotes_wikipedia else []),
    ]
    arms, played = terms.arms(plan), {bank.name: bank.arms for bank in plan.banks}
    asked = (
        (f"{names[r.model]}'s arm “{arms(r.arm)}” on {r.bank}", r)
        for r in findings.results
        if SCREENS.get(r.arm) not in played[r.bank]  # else its replies are that arm's
    )
    charts = {stem: text for stem, text in CAPTIONS.items() if plan.asks_models or stem != "effort"}
    contests = enumerate(findings.contests, 1)
    scored = sorted({row.policy for row in findings.policies}.difference(RULES.values()))
    own = {name: said for name, said in terms.VERIFIER_TERMS.items() if name not in plan.foreign}
    return View(
        headline=replies.origin(plan)
        + cut_offs.warning(asked, "the bank's `max_tokens` in the plan")
        + _failures(findings)
        + " ".join((_headline(plan, findings), *_remarks(plan, findings))),
        tables=filled(tables(plan, findings, names), terms.TERMS | own, arms),
        charts=charts | risk_chart.captions(findings.curves),
        caveats=tuple(caveats),
        links=WIKIPEDIA_LINKS if findings.quotes_wikipedia else (),
        about=_about(plan),
        conditions=terms.CONDITIONS | {f"H{n}": f"beats {one.baseline}" for n, one in contests},
        thresholds={
            name: plan.threshold if name == plan.thresholded else None
            for name in sorted(scored, key=lambda name: name != plan.policy)
        },
    )


def _about_the_judge(plan: QaPlan, findings: Findings) -> Iterator[str]:
    if not plan.judge:
        return
    decides = (
        "The labels are shown as the grader, and decide"
        if plan.grader == LABELS
        else "Wherever the deterministic grader can grade, the grader decides"
    )
    yield (
        f"The judge is {plan.judge.spec}, a model that can be wrong. "
        f"{decides} the results and the gate."
    )
    for bank, count in sorted(findings.judge_only.items()):
        planned = counted(findings.questions[bank], "question")
        yield (
            f"{bank}: only the judge can grade {count:,} of {planned}. "
            "There its grade stands, and a reply on which it gives no verdict is an error."
        )
    if any(result.model == plan.judge.spec for result in findings.results):
        yield "The judge is also an examined model, so it grades its own replies."


def _about(plan: QaPlan) -> str:
    if terms.checker(plan) != "ECHO":
        what = f"Here {plan.policy} decides in ECHO's place, and the results are its own."
    else:
        what = "ECHO withholds an answer unless extracts from the sources support it."
    cost = plan.wrong_cost
    return f"{what} One wrong answer is taken to cancel {cost:g} right {plural('one', cost)}."


def _remarks(plan: QaPlan, findings: Findings) -> Iterator[str]:
    if findings.corrected:
        yield findings.corrected.remark
    yield from promise.remarks(plan.calibrated, findings.calibration, findings.fitted)


def _failures(findings: Findings) -> str:
    errors, asked = Counter[str](), Counter[str]()
    for row in findings.policies:
        errors[row.policy] += row.errors
        asked[row.policy] += row.errors + row.before.graded
    said = [f"{name} failed on {n:,} of {asked[name]:,}" for name, n in errors.items() if n]
    judged = [one for one in findings.agreements if one.arm not in SCREENS]
    if unjudged := sum(one.judge_errors for one in judged):
        given = unjudged + sum(one.judge.graded for one in judged)
        said.append(f"the judge failed on {unjudged:,} of {given:,}")
    if not said:
        return ""
    return f"Verdicts are missing: {listed(said)}. report.html says why. `resume` may get some. "


def _headline(plan: QaPlan, findings: Findings) -> str:
    if not findings.results:
        return "No question was played."
    comparisons = [c for c in deciding(plan, findings) if c.n]
    if not comparisons:
        return "No replies with and without ECHO could be compared on a bank that decides the gate."
    before, after = pool(comparisons)
    banks = listed(list(dict.fromkeys(f"the bank “{c.bank}”" for c in comparisons)))
    models = counted(len({c.model for c in comparisons}), "model")
    chance = sum(c.screening.random.incorrect for c in comparisons if c.screening)
    said = (
        f"On {banks} ({models}, {counted(before.graded, 'pair')} of replies), "
        f"{terms.checker(plan)} took wrong answers from {before.incorrect:,} to "
        f"{after.incorrect:,}, and right answers from {before.correct:,} to {after.correct:,}. "
        f"Withholding as many at random would leave {chance:,.1f} wrong answers on average."
    )
    return (
        said + _abstentions(findings, comparisons) + "".join(_beside(plan, findings, comparisons))
    )


def _beside(plan: QaPlan, findings: Findings, comparisons: Sequence[Comparison]) -> Iterator[str]:
    """One that failed on some replies is left to its table, which counts them."""
    compared = {(c.model, c.bank) for c in comparisons}
    for name in (name for name in plan.verifiers if name != plan.policy):
        rows = [p for p in findings.policies if p.policy == name and (p.model, p.bank) in compared]
        if rows and not any(row.errors for row in rows):
            wrong, right = sum(p.after.incorrect for p in rows), sum(p.after.correct for p in rows)
            yield f" Scored beside it, {name} would leave {wrong:,} wrong and {right:,} right."


def _abstentions(findings: Findings, comparisons: Sequence[Comparison]) -> str:
    rows = {(u.model, u.bank, u.arm): u for u in findings.unanswerable}
    pairs = [
        (rows[c.model, c.bank, c.base], rows[c.model, c.bank, c.arm])
        for c in comparisons
        if (c.model, c.bank, c.arm) in rows
    ]
    if not pairs:
        return ""
    before, after = (sum(pair[side].abstained for pair in pairs) for side in (0, 1))
    count = sum(base.abstained + base.answered + base.errors for base, _ in pairs)
    return (
        f" Of {counted(count, 'reply')} to unanswerable questions, {before:,} rightly abstained "
        f"without the check, and {after:,} with it."
    )
