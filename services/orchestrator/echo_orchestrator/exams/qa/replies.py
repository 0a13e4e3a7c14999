"""An exam on replies that already exist: its plan, its counts, and what its report must say."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from echo_core.errors import AuditError, InputError
from echo_core.firewall import ABSTENTION, RULES
from echo_core.relay import Model
from echo_orchestrator.exams.qa.findings import Findings
from echo_orchestrator.exams.qa.plan import LABELS, OWN_BANK, Arm, Bank, QaPlan, ReplyFile
from echo_orchestrator.exams.qa.records import Error, Item, Marked, Record
from echo_orchestrator.exams.qa.reply_columns import parse, spelt
from echo_orchestrator.exams.qa.reply_file import read_replies
from echo_orchestrator.inputs.plan_files import SHIPPED, STARTER
from echo_orchestrator.inputs.samples import LoadedBank
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import plural
from echo_orchestrator.runs import folder as files

BANK = Bank(name=OWN_BANK, role="gate", arms=(Arm.M, Arm.M_ECHO))
TITLE = "Recorded replies, with and without ECHO"


def take(
    plan: QaPlan, path: Path, options: Options, plan_dir: Path
) -> tuple[QaPlan, LoadedBank[Item]]:
    """The plan with the file's systems as its models, and an item for each reply."""
    if options.questions or options.banks or options.sample:
        raise InputError(
            "--replies brings its own questions. Drop --questions, --bank and --sample."
        )
    bank, columns = read_replies(
        path,
        parse(options.columns),
        by_labels=plan.grader == LABELS,
        contexts=not options.evidence,
        encoding=plan.encoding,
    )
    starter = plan_dir == SHIPPED and plan.name == STARTER
    screens = not plan.arms or Arm.M_ECHO in plan.arms
    if starter and screens and not (options.evidence or "contexts" in columns):
        if plan.reads or plan.policy in RULES.values():
            raise InputError(
                f"ECHO has no evidence for the replies in {path}. Name some with --evidence "
                "SOURCE, or the column of each row's own with `--columns contexts=NAME`. "
                "`--policy agreement` needs none, nor does a policy from --scores."
            )
        plan = plan.model_copy(update={"evidence": ()})
    asked = set(list(dict.fromkeys(item.question_id for item in bank.items))[: plan.limit])
    items = [item for item in bank.items if item.question_id in asked]
    replies = [item.reply for item in items if item.reply]
    name = path.name or path.resolve().name
    file = ReplyFile(
        name=name,
        contexts="contexts" in columns,
        without_gold=sum(not item.gold for item in items),
        without_label=sum(not (reply.label or reply.error) for reply in replies),
    )
    if plan.judge and file.without_gold:
        raise InputError(
            f"A judge needs the gold answer, and {file.without_gold:,} of the replies in {path} "
            f"{plural('has', file.without_gold)} none that can be used. Leave out the judge, or "
            "add them."
        )
    systems = dict.fromkeys(reply.model for reply in replies)
    fields = {"replies": file, "models": tuple(Model(spec=one) for one in systems)}
    said = (
        f"The replies are those of {name}, read as {spelt(columns)}. They existed before the "
        "run, so it cannot be preregistered. What they cost and how long they took is not known.",
        *bank.declarations,
    )
    return (
        plan.model_copy(update=fields | {"title": TITLE if starter else plan.title}),
        replace(bank, items=items, declarations=said),
    )


def planned(items: Iterable[Item]) -> Counter[str]:
    """Replies, by system."""
    return Counter(item.reply.model for item in items if item.reply)


def recount(findings: Findings, items: Sequence[Item]) -> Findings:
    """A system is held to the replies that it has, and no effort of its own was measured."""
    replies = planned(items)
    comparisons = (
        one.model_copy(update={"left_out": replies[one.model] - one.n})
        for one in findings.comparisons
    )
    questions = {OWN_BANK: len({item.question_id for item in items})}
    return findings.model_copy(
        update={"questions": questions, "comparisons": tuple(comparisons), "effort": ()}
    )


def check_records(plan: QaPlan, items: Sequence[Item], records: Sequence[Record]) -> None:
    """The replies have no receipts, so each record is held to its item."""
    left = {(item.reply.model, item.id): item.reply for item in items if item.reply}
    for number, record in enumerate(records, 1):
        reply = left.pop((record.model, record.item.id), None)
        for arm, said in record.arms.items():
            failed = reply.error if reply else None
            if (failed and isinstance(said, Marked)) or (
                arm is Arm.M and isinstance(said, Error) and said != failed
            ):
                raise AuditError(
                    f"{files.RECORDS}, line {number}: it and {files.ITEMS} differ on whether the "
                    "reply is an error."
                )
            if isinstance(said, Marked) and (arm is Arm.M or said.reply != ABSTENTION):
                same = reply and said.reply == reply.text
                label = said.corrected_from or said.outcome
                if not (reply and same) or (plan.grader == LABELS and label != reply.label):
                    raise AuditError(
                        f"{files.RECORDS}, line {number}: the reply or its label is not the one "
                        f"in {files.ITEMS}."
                    )


def origin(plan: QaPlan) -> str:
    """Opens the report's headline."""
    if not plan.replies:
        return ""
    grades = "are that file's labels" if plan.grader == LABELS else f"come from {plan.grader}"
    return f"The replies were recorded elsewhere, in {plan.replies.name}, and the grades {grades}. "


def caveats(plan: QaPlan) -> Iterator[str]:
    if plan.replies:
        searched = "what its search found" if plan.sources else "no evidence"
        evidence = "their rows' own contexts" if plan.replies.contexts else searched
        yield (
            "M is a system's reply as it was recorded, whatever that system was shown. No audit "
            f"can tell who wrote the replies, or how they were chosen. ECHO reads {evidence}."
        )
    if plan.grader == LABELS:
        yield "The labels were taken as they are. A reply that ECHO withholds is not attempted."
