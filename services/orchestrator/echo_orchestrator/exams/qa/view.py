"""Exam A's findings in words and tables, and its questions one by one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from string import ascii_uppercase

from echo_core.firewall import Extract
from echo_core.grader import Grade
from echo_orchestrator.exams.qa.findings import ArmEffort, Comparison, Findings, Result, Shift
from echo_orchestrator.exams.qa.gate import deciding, pool
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.records import Error, Item, Marked, Record
from echo_orchestrator.report.text import UNDEFINED, counted, listed, p_value, percent, short_names
from echo_orchestrator.report.view import Block, Case, Section, Table, Tone, View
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
    "effort": "Time and calls for each question, with and without ECHO. The firewall makes no "
    "call, and its own computing time is not measured.",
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
TONES: dict[str, Tone] = {
    Grade.CORRECT: "good",
    Grade.INCORRECT: "bad",
    Grade.NOT_ATTEMPTED: "muted",
    "error": "error",
}
DEEDS = {
    (Grade.CORRECT, Grade.CORRECT): "passed a right answer",
    (Grade.CORRECT, Grade.NOT_ATTEMPTED): "lost a right answer",
    (Grade.INCORRECT, Grade.INCORRECT): "passed a wrong answer",
    (Grade.INCORRECT, Grade.NOT_ATTEMPTED): "removed a wrong answer",
    (Grade.NOT_ATTEMPTED, Grade.NOT_ATTEMPTED): "had no answer to check",
}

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
        *NOT_CLAIMED,
        *([WIKIPEDIA] if findings.quotes_wikipedia else []),
    ]
    first, *others = _tables(plan, findings, names)
    return View(
        headline=_headline(plan, findings),
        tables=(first, *(t for t in (*others, _projection(plan, findings, names)) if t.rows)),
        charts=CHARTS,
        caveats=tuple(caveats),
        links=WIKIPEDIA_LINKS if findings.quotes_wikipedia else (),
    )


def _headline(plan: QaPlan, findings: Findings) -> str:
    if not findings.results:
        return "No question was played, so there is no finding."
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

    def key(row: Result | ArmEffort | Comparison) -> Row:
        arm = f"{row.base} → {row.arm}" if isinstance(row, Comparison) else row.arm.value
        return names[row.model], row.bank, arm

    results, comparisons = findings.results, findings.comparisons
    screened = [(c, c.screening) for c in comparisons if c.screening]
    run = {result.arm for result in results}
    truncated = sum(result.truncated for result in results if result.arm not in SCREENS)
    yield table(
        "Results",
        "".join(f"{arm}: {meaning}. " for arm, meaning in ARMS.items() if arm in run)
        + "An error is a failed search, or a call that failed or was cut off; it is never graded."
        + (f" The output limit cut off {counted(truncated, 'call')}." if truncated else ""),
        ("Arm", "Correct", "Incorrect", "Not attempted", "Errors", "Precision", "F"),
        (
            key(r)
            + _numbers(r.correct, r.incorrect, r.not_attempted, r.errors)
            + tuple(percent(m.value if m else None) for m in (r.precision, r.f_score))
            for r in results
        ),
    )
    yield table(
        "Does ECHO beat random abstention?",
        "Dropping answers at random also removes wrong ones. “At random” is the average result of "
        "keeping as many of the same answers as ECHO kept, and p is the exact chance that it "
        "keeps as few wrong ones as ECHO, or fewer. This does not enter the gate.",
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
        "Both policies, on the same replies",
        f"What each of the firewall's policies keeps of the M+R replies. The gate uses {plan.policy}.",
        ("Policy", "Right answers kept", "Wrong answers passed", "Precision", "F"),
        (
            (
                *(names[p.model], p.bank, p.policy),
                f"{p.after.correct:,} of {p.before.correct:,}",
                f"{p.after.incorrect:,} of {p.before.incorrect:,}",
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


def _projection(plan: QaPlan, findings: Findings, names: dict[str, str]) -> Table:
    sizes = {bank.name: bank.exam for bank in plan.banks if plan.split == "dev"}
    cost_usd: dict[str, Decimal] = defaultdict(Decimal)
    for effort in findings.effort:
        if effort.arm not in SCREENS and effort.cost_usd and (size := sizes.get(effort.bank)):
            cost_usd[effort.model] += effort.cost_usd * size / effort.n
    return Table(
        title="Projected cost of the exam",
        note="This run's cost a question, times the exam's questions, for the banks that ran.",
        columns=("Model", "USD"),
        rows=tuple((names[model], f"{usd:.4f}") for model, usd in cost_usd.items()),
        labels=1,
    )


def _numbers(*counts: int) -> Row:
    return tuple(f"{count:,}" for count in counts)


def _change(before: int, after: int, shift: Shift) -> Row:
    return f"{before:,} → {after:,}", p_value(shift.p_value)


def _spread(metric: Estimate | None) -> str:
    if metric is None:
        return UNDEFINED
    return f"{percent(metric.value)} ({100 * metric.low:.1f}–{100 * metric.high:.1f})"


def cases(records: Sequence[Record]) -> Iterator[Case]:
    names = short_names(record.model for record in records)
    # Shorter ids first, so that question 9 comes before question 10.
    for record in sorted(records, key=lambda r: (r.item.bank, len(r.item.id), r.item.id, r.model)):
        yield _case(record, names[record.model])


def _case(record: Record, model: str) -> Case:
    item = record.item
    replies = {arm: record.arms[arm] for arm in Arm if arm in record.arms and arm != Arm.TRIVIAL}
    deeds = {
        arm: _deed(record.arms.get(SCREENS[arm]), reply)
        for arm, reply in replies.items()
        if arm in SCREENS
    }
    verdicts = {
        arm: reply.verdict
        for arm, reply in replies.items()
        if isinstance(reply, Marked) and reply.verdict
    }
    spans = {verdict.extract: verdict.span for verdict in verdicts.values()}
    by_label = {arm.value: verdict for arm, verdict in verdicts.items()}
    if isinstance(screened := replies.get(Arm.M_R_ECHO), Marked):
        by_label |= {f"Under {policy}": v for policy, v in screened.other_verdicts.items()}
    decisions = (
        Block(
            label=label,
            text=verdict.reason,
            badge="accepted" if verdict.accepted else "refused",
            note="" if verdict.extract is None else f"See extract {verdict.extract + 1}.",
        )
        for label, verdict in by_label.items()
    )
    sections = {
        "Answer key": tuple(_key(item)),
        "Replies": tuple(_reply(arm, reply) for arm, reply in replies.items()),
        "ECHO's decision": tuple(decisions),
        "Extracts": tuple(_extract(i, e, spans.get(i)) for i, e in enumerate(record.extracts)),
    }
    whats = tuple(dict.fromkeys(deeds.values()))
    return Case(
        title=item.question,
        subtitle=" · ".join((item.id, model, *(f"ECHO {what}" for what in whats))),
        facets={
            "Model": (model,),
            "Bank": (item.bank,),
            "Outcome": tuple(f"{arm}: {_outcome(reply)}" for arm, reply in replies.items()),
            "What ECHO did": whats,
        },
        sections=tuple(Section(heading=h, blocks=b) for h, b in sections.items() if b),
    )


def _deed(before: Marked | Error | None, after: Marked | Error) -> str:
    if isinstance(before, Error) or isinstance(after, Error):
        return "was stopped by an error"
    if before is None:
        return "passed an answer" if after.outcome != Grade.NOT_ATTEMPTED else "gave no answer"
    return DEEDS.get((before.outcome, after.outcome), "changed a grade")


def _outcome(reply: Marked | Error) -> str:
    return reply.outcome.replace("_", " ")


def _key(item: Item) -> Iterator[Block]:
    options = dict(zip(ascii_uppercase, item.options, strict=False))
    golds = (f"{gold}. {options[gold]}" if gold in options else gold for gold in item.gold)
    yield Block(label="Gold answer", text="\n".join(golds))
    if options:
        yield Block(label="Options", text="\n".join(f"{k}. {text}" for k, text in options.items()))


def _reply(arm: Arm, reply: Marked | Error) -> Block:
    text, note = (
        (reply.reason, reply.cause) if isinstance(reply, Error) else (reply.reply, reply.reason)
    )
    tone = TONES[reply.outcome]
    return Block(label=arm.value, text=text, badge=_outcome(reply), tone=tone, note=note)


def _extract(index: int, extract: Extract, span: str | None) -> Block:
    place = " › ".join(filter(None, (extract.title, extract.section)))
    revision = "" if extract.revision is None else f"Revision {extract.revision}"
    query = f"Query: {extract.query}" if extract.query else ""
    return Block(
        label=f"{index + 1}. {place or 'Untitled'}",
        text=extract.text,
        note=" · ".join(filter(None, (revision, query))),
        link=extract.url,
        mark=span,
    )
