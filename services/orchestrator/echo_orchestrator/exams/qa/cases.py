"""A run's questions one by one, for the report's list."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase

from echo_core.firewall import RULES, Extract, Verdict
from echo_core.grader import Grade
from echo_orchestrator.exams.qa import terms
from echo_orchestrator.exams.qa.curves import Screened, screened, verified_arm
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.records import Error, Item, Judgement, Marked, Record
from echo_orchestrator.report.text import short_names
from echo_orchestrator.report.view import Arms, Block, Case, Scored, Section, Tone

ANSWER_CHARS = 200
"""Of a reply, for one line in a list. Its case has it whole."""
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


def cases(plan: QaPlan, records: Sequence[Record]) -> Iterator[Case]:
    names, named = short_names(record.model for record in records), terms.arms(plan)
    groups = defaultdict[tuple[str, str], list[Record]](list)
    for record in records:
        groups[record.model, record.item.bank].append(record)
    verified = {place: verified_arm(plan, group) for place, group in groups.items()}
    # Shorter ids first, so that question 9 comes before question 10.
    for record in sorted(records, key=lambda r: (r.item.bank, len(r.item.id), r.item.id, r.model)):
        arm = verified[record.model, record.item.bank]
        yield _case(plan, record, names[record.model], named, arm)


def _case(plan: QaPlan, record: Record, model: str, named: Arms, verified: Arm | None) -> Case:
    item = record.item
    replies: dict[Arm, Marked | Error] = {
        arm: record.arms[arm] for arm in Arm if arm in record.arms and arm != Arm.TRIVIAL
    }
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
    extracts = tuple(_extract(i, e, spans.get(i)) for i, e in enumerate(record.extracts))
    scores = dict(_scores(screened(plan, record, verified))) if verified else {}
    decisions: list[Block] = []
    first = verified or next((arm for arm in SCREENS if arm in replies), None)
    for arm in (arm for arm in SCREENS if arm in replies):
        reply, shown = replies[arm], scores if arm is verified else {}
        own = reply.verdict if isinstance(reply, Marked) else reply
        said = {plan.policy: own} | (dict(reply.other_verdicts) if arm is first else {})
        where = "" if arm is first else f", in the arm “{named(arm)}”"
        decisions += [
            _decision(name + where, one, name * (name in shown), extracts)
            for name, one in said.items()
            if one
        ]
    sections = {
        "Answer key": tuple(_key(item)),
        "Replies": tuple(_reply(named(arm), reply) for arm, reply in replies.items()),
        "The judge": tuple(_judgements(replies, named)),
        "Each verifier's verdict": tuple(decisions),
        "Extracts": extracts,
    }
    base = replies.get(SCREENS[verified]) if scores and verified else None
    who = terms.opening(plan)
    stances = tuple(dict.fromkeys(filter(None, (_stance(item, r) for r in replies.values()))))
    whats = tuple(dict.fromkeys(deeds.values()))
    return Case(
        title=item.question,
        subtitle=" · ".join((item.id, model, *(f"{who} {what}" for what in whats))),
        facets={
            "Model": (model,),
            "Bank": (item.bank,),
            "Outcome": tuple(f"{named(arm)}: {_outcome(reply)}" for arm, reply in replies.items()),
            f"What {terms.checker(plan)} did": whats,
        }
        | ({"The judge": stances} if stances else {}),
        sections=tuple(Section(heading=h, blocks=b) for h, b in sections.items() if b),
        scores=scores,
        answer=base.reply[:ANSWER_CHARS] if isinstance(base, Marked) else "",
    )


def _scores(reply: Screened | None) -> Iterator[tuple[str, Scored]]:
    """As the table of verifiers counts them: every error, and a score only for an answer."""
    if not reply:
        return
    right = reply.grade == Grade.CORRECT
    for name, one in reply.verdicts.items():
        if not one or name in RULES.values():
            continue
        if isinstance(one, Error):
            yield name, Scored(right, None)
        elif reply.grade != Grade.NOT_ATTEMPTED:
            yield name, Scored(right, one.score, one.accepted, bool(one.checked_by))


def _decision(label: str, verdict: Verdict | Error, name: str, extracts: Sequence[Block]) -> Block:
    """`name` is the verifier's, where the threshold control has its score."""
    if isinstance(verdict, Error):
        return Block(label=label, text=verdict.reason, badge="error", tone="error", verifier=name)
    score = "" if verdict.score == verdict.accepted else f"Score {verdict.score:.3g}. "
    note = "" if verdict.extract is None else f"See extract {verdict.extract + 1}."
    cited = next((one for n, one in enumerate(extracts) if name and n == verdict.extract), None)
    return Block(
        label=label,
        text=verdict.reason,
        badge="accepted" if verdict.accepted else "refused",
        note=(score + note).strip(),
        verifier=name,
        cites=cited.label if cited else "",
        mark=verdict.span if cited else None,
    )


def _deed(before: Marked | Error | None, after: Marked | Error) -> str:
    if isinstance(before, Error) or isinstance(after, Error):
        return "was stopped by an error"
    if before is None:
        return "passed an answer" if after.outcome != Grade.NOT_ATTEMPTED else "gave no answer"
    return DEEDS.get((before.outcome, after.outcome), "changed a grade")


def _stance(item: Item, reply: Marked | Error) -> str | None:
    judgement = reply if isinstance(reply, Error) else reply.judgement
    if isinstance(judgement, Error):
        return "gave no verdict" if judgement.cause.startswith("judge_") else None
    if judgement is None:
        return None
    if item.grading != "match":
        return "grades alone"
    return "disagrees with the grader" if judgement.outcome != reply.outcome else None


def _judgements(replies: Mapping[Arm, Marked | Error], named: Arms) -> Iterator[Block]:
    for arm, reply in replies.items():
        if isinstance(reply, Marked) and (said := reply.judgement):
            points = said.points if isinstance(said, Judgement) else None
            yield Block(
                label=named(arm),
                text=said.reason,
                badge=_outcome(said),
                tone=TONES[said.outcome],
                note="" if points is None else f"{points:g} of 10 points",
            )


def _outcome(reply: Marked | Judgement | Error) -> str:
    return reply.outcome.replace("_", " ")


def _key(item: Item) -> Iterator[Block]:
    options = dict(zip(ascii_uppercase, item.options, strict=False))
    golds = (f"{gold}. {options[gold]}" if gold in options else gold for gold in item.gold)
    if item.gold:
        label = "Rubric" if item.grading == "rubric" else "Gold answer"
        yield Block(label=label, text="\n".join(golds))
    if options:
        yield Block(label="Options", text="\n".join(f"{k}. {text}" for k, text in options.items()))


def _reply(label: str, reply: Marked | Error) -> Block:
    text, note = (
        (reply.reason, reply.cause) if isinstance(reply, Error) else (reply.reply, reply.reason)
    )
    tone = TONES[reply.outcome]
    return Block(label=label, text=text, badge=_outcome(reply), tone=tone, note=note)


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
