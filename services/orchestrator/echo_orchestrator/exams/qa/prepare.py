"""Applies the flags of a question-answering exam, and gathers its questions and evidence."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, LEFT_OUT, Corpus, Source, Wikipedia
from echo_core.suggestions import did_you_mean
from echo_orchestrator import host
from echo_orchestrator.exam import Prepared
from echo_orchestrator.exams.qa import earlier_searches, prompts, replies, scoring
from echo_orchestrator.exams.qa.banks import (
    PRACTICE_CORPUS,
    check_banks,
    load_bank,
    load_own,
    read_sample,
    with_due_conditions,
)
from echo_orchestrator.exams.qa.brought import scores
from echo_orchestrator.exams.qa.brought.scores import Scorable
from echo_orchestrator.exams.qa.plan import OWN_BANK, Bank, QaPlan
from echo_orchestrator.exams.qa.questions import read_questions
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.verifiers import baselines, foreign
from echo_orchestrator.inputs import samples
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.inputs.samples import LoadedBank
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted, plural
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.sealed import SealedRun

STAND_IN = "ECHO_WIKIPEDIA_URL replaced Wikipedia's own address."
NEED_A_JUDGE = {
    "judge": "their answers are free-form (a formula, a list or a sentence)",
    "rubric": "they are marked against a rubric",
}


def prepare(written: QaPlan, options: Options, plan_dir: Path) -> Prepared[QaPlan, Item]:
    check_banks(written)
    if written.replies:
        raise InputError("A plan cannot name replies. Take them out, and pass --replies FILE.")
    if options.columns and not options.replies:
        raise InputError("--columns names the columns of --replies FILE. Give both, or neither.")
    if written.scores or written.labels:
        raise InputError("A plan cannot hold scores or labels. Take them out, and use the flags.")
    if written.calibrated:
        raise InputError('A plan names the file of its calibration. Write calibration = "FILE".')
    if options.scores and not options.replies:
        raise InputError(
            "Scores are of replies that exist. Run the plan first, and then `echo-exam rescore RUN "
            "--scores NAME=FILE`; or bring the replies too, with --replies FILE."
        )
    written = scoring.loaded(written, plan_dir)
    plan = scoring.with_flags(written, options)
    if options.replies:
        banks = _with_arms([replies.BANK], plan.arms)
        plan, taken = replies.take(plan, options.replies, options, plan_dir)
        said = (
            Scorable(i.reply.model, i, [i.reply.text, ABSTENTION]) for i in taken.items if i.reply
        )
        plan, loaded = scores.with_scores(plan, options.scores, said), {OWN_BANK: taken}
    else:
        plan.require_model()
        plan.check_grader(plan.grader)
        banks = _with_arms(_choose_banks(plan, options), plan.arms)
        loaded = _load(plan, banks, options, plan_dir)
    for line in loaded[OWN_BANK].declarations if OWN_BANK in loaded else ():
        print(line, file=sys.stderr)  # while the user can still stop
    asked = {name: _gradable(plan, bank.items) for name, bank in loaded.items()}
    left_out = [line for name, bank in loaded.items() for line in _left_out(plan, name, bank)]
    if any(bank.items for bank in loaded.values()) and not any(asked.values()):
        raise InputError("Only a judge can grade these questions. Name one with --judge SPEC.")
    banks = [bank for bank in banks if asked[bank.name] or not loaded[bank.name].items]
    evidence: list[Source] = []
    earlier = None
    if any(map(plan.searches, banks)):
        named, base = options.evidence or plan.evidence, Path() if options.evidence else plan_dir
        earlier = _earlier_run(named, base)
        evidence = (
            list(earlier.run.exam.plan.sources) if earlier else open_sources(named, base, left_out)
        )
    ready = plan.model_copy(
        update={
            "banks": tuple(banks),
            "questions": None,
            "evidence": tuple(evidence),
            "foreign": {},
            "prompts": prompts.of(plan),
        }
    )
    baselines.require_usable(ready)
    ready = ready.model_copy(update={"foreign": foreign.sources(ready)})
    declarations = [line for bank in loaded.values() for line in bank.declarations] + left_out
    limit = None if plan.replies else plan.limit  # there it has counted questions
    items = [item for gradable in asked.values() for item in gradable[:limit]]
    if earlier:
        items = earlier.recall(
            partial(earlier_searches.attach, ready, items, earlier.run.exam.plan)
        )
        declarations.append(f"No search was made: the extracts are those of {earlier.name}.")
        declarations += [
            line
            for line in earlier.run.frozen.declarations
            if line.startswith((STAND_IN, LEFT_OUT))
        ]
    elif Wikipedia() in evidence and os.environ.get("ECHO_WIKIPEDIA_URL"):
        declarations.append(STAND_IN)
    promise.warn_of_doubts(ready, partial(print, file=sys.stderr), items)
    return Prepared(
        plan=with_due_conditions(ready),
        items=items,
        changes=list(_changes(written, ready, options, loaded)),
        declarations=declarations,
        data_sha256={name: bank.sha256 for name, bank in loaded.items()}
        | {source.name: source.sha256 for source in evidence if isinstance(source, Corpus)},
    )


def _gradable(plan: QaPlan, items: Sequence[Item]) -> list[Item]:
    return [item for item in items if plan.judge or item.grading == "match"]


def _left_out(plan: QaPlan, name: str, bank: LoadedBank[Item]) -> Iterator[str]:
    yield from bank.left_out
    for grading, why in NEED_A_JUDGE.items():
        if not plan.judge and (count := sum(item.grading == grading for item in bank.items)):
            yield (
                f"{name}: {count:,} of the sample's {counted(len(bank.items), 'question')} "
                f"{plural('was', count)} left out, because {why} and no judge was named. "
                "`--judge SPEC` includes them."
            )


def open_sources(
    named: Sequence[Source | str], base: Path, left_out: list[str] | None = None
) -> list[Source]:
    """Indexes each local corpus, unless the cache already has it, and says what is left out."""

    def tell(line: str) -> None:
        print(line, file=sys.stderr)
        if left_out is not None:
            left_out.append(line)

    def open_source(source: Source | str) -> Source:
        if not isinstance(source, str):
            return source
        if source == "wikipedia":
            return Wikipedia()
        path = PRACTICE_CORPUS if source == "practice" else base / Path(source).expanduser()
        return host.index_corpus(path, tell)

    return list(dict.fromkeys(map(open_source, named)))


def _earlier_run(named: Sequence[Source | str], base: Path) -> SealedRun | None:
    paths = [
        base / Path(name).expanduser()
        for name in named
        if isinstance(name, str) and name not in ("wikipedia", "practice")
    ]
    runs = [path for path in paths if (path / files.PLAN).is_file()]
    if not runs:
        return None
    if len(named) > 1:
        raise InputError("An earlier run's extracts cannot be mixed with others. Name it alone.")
    earlier = SealedRun.open(runs[0])
    if not isinstance(earlier.run.exam.plan, QaPlan):
        raise InputError(f"{runs[0]} is a run of another exam. Name one that asked questions.")
    return earlier


def _choose_banks(plan: QaPlan, options: Options) -> list[Bank]:
    if options.questions:
        if options.banks or options.sample:
            raise InputError("--questions replaces the plan's banks. Drop --bank and --sample.")
        like = next((bank for bank in plan.banks if bank.role == "gate"), plan.banks[0])
        return [Bank(name=OWN_BANK, role="gate", arms=like.arms, max_tokens=like.max_tokens)]
    names = [bank.name for bank in plan.banks]
    if unknown := [name for name in options.banks if name.lower() not in names]:
        near = did_you_mean(unknown[0], names)
        raise InputError(f"The plan has no bank {unknown[0]!r}.{near} It has: {', '.join(names)}.")
    wanted = [name.lower() for name in options.banks] or names
    return [bank for bank in plan.banks if bank.name in wanted]


def _with_arms(banks: Sequence[Bank], wanted: Sequence[str]) -> list[Bank]:
    if not wanted:
        return list(banks)
    offered = dict.fromkeys(arm.value for bank in banks for arm in bank.arms)
    if unknown := [arm for arm in wanted if arm not in offered]:
        near = did_you_mean(unknown[0], offered)
        raise InputError(
            f"These banks have no arm {unknown[0]!r}.{near} Use: {', '.join(offered)}."
        )
    kept = {bank: tuple(arm for arm in bank.arms if arm in wanted) for bank in banks}
    return [bank.model_copy(update={"arms": arms}) for bank, arms in kept.items() if arms]


def _load(
    plan: QaPlan, banks: Sequence[Bank], options: Options, plan_dir: Path
) -> dict[str, LoadedBank[Item]]:
    if options.questions:
        return {OWN_BANK: read_questions(options.questions, encoding=plan.encoding)}
    sample = read_sample(options.sample) if options.sample else None
    return {
        bank.name: load_own(plan, bank, plan_dir)
        if bank.name == OWN_BANK
        else load_bank(bank, split=plan.split, seed=plan.seed, data_dir=options.data, sample=sample)
        for bank in banks
    }


def _changes(
    plan: QaPlan, ready: QaPlan, options: Options, loaded: dict[str, LoadedBank[Item]]
) -> Iterator[str]:
    names = [bank.name for bank in plan.banks]
    if options.replies:
        yield changed("replies", [f"those of {options.replies.name}"], ["asking a model"])
    elif options.questions:
        yield changed("questions", [options.questions.name], names)
    elif list(loaded) != names:
        yield changed("banks", loaded, names)
    if options.sample:
        yield samples.change(options.sample)
    if options.evidence and options.evidence != plan.evidence:
        planned = [Path(name).name for name in plan.evidence if isinstance(name, str)]
        named = [Path(name).name for name in options.evidence]
        yield changed("evidence", named, ["the plan's own"] if named == planned else planned)
    yield from scoring.changes(plan, ready)
    if foreign.FIREWALL in ready.foreign.values():
        yield changed("verdicts", [f"those of {foreign.FIREWALL}"], ["the kit's own"])
    for bank in ready.banks:
        if bank.role == "gate" and bank.name != OWN_BANK and loaded[bank.name].declarations:
            yield f"data: the gate's bank, {bank.name}, is not the pinned one"
