"""How a run stands to the calibration that it uses, and to what its verifiers were fitted on."""

from collections.abc import Callable, Collection, Iterator, Sequence

from echo_core.digests import digest
from echo_core.firewall import AGREEMENT, SELF_CHECK, SELF_CONSISTENCY, Corpus
from echo_core.grader import Grade
from echo_core.messages import Message
from echo_core.relay import Model
from echo_orchestrator.exams.qa.plan import Bank, QaPlan
from echo_orchestrator.exams.qa.records import Item, Record
from echo_orchestrator.exams.qa.selective import marks
from echo_orchestrator.exams.qa.selective.calibration import Calibration, Setting
from echo_orchestrator.exams.qa.selective.replies import replies
from echo_orchestrator.report.text import counted, percent, some
from echo_orchestrator.statistics import share

DIFFERS = "The calibration's promise may not hold here"
NAMED = 5


class Kept(Message):
    """What the calibrated threshold accepted of the planned models' answers on the gate's banks."""

    accepted: int
    wrong: int
    doubts: tuple[str, ...]


def setting(
    plan: QaPlan, verifier: str, models: Sequence[Model], banks: Collection[Bank]
) -> Setting:
    unused = ("judge",) if verifier == SELF_CHECK else ("judge", "self_check")
    prompts = {name: text for name, text in plan.prompts.items() if not name.startswith(unused)}
    return Setting(
        verifier=" from ".join(filter(None, (verifier, _source(plan, verifier)))),
        models=tuple(sorted(map(_model, models))),
        evidence=tuple(sorted({one for bank in banks for one in _evidence(plan, bank)})),
        prompts=(f"sha256 {digest(prompts)[:12]}",) if prompts and plan.asks_models else (),
        banks=tuple(sorted(bank.name for bank in banks if bank.role == "gate" or len(banks) > 1)),
    )


def _source(plan: QaPlan, verifier: str) -> str | None:
    if scores := plan.scores.get(verifier):
        return "a file" + " of scores outside 0 to 1" * scores.squashed
    if verifier == SELF_CONSISTENCY:
        return counted(plan.consistency_samples, "sample")
    if verifier == AGREEMENT:
        return counted(len(plan.all_models), "system")
    return plan.foreign.get(verifier)


def _model(model: Model) -> str:
    settings = model.model_dump(include={"temperature", "reasoning_effort"}, exclude_defaults=True)
    return " ".join((model.spec, *(f"{name}={value}" for name, value in settings.items())))


def _evidence(plan: QaPlan, bank: Bank) -> list[str]:
    if plan.replies and plan.replies.contexts:
        return ["each reply's own contexts"]
    if bank.treatment and not plan.has_evidence(bank.treatment):
        return ["none"]
    return [
        f"the corpus {one.sha256[:12]}" if isinstance(one, Corpus) else "Wikipedia"
        for one in plan.sources
    ]


def doubts(plan: QaPlan, items: Sequence[Item] = ()) -> Iterator[str]:
    """What a plan lacks, such as the model of an answer that is only verified, is no doubt."""
    if not (made := plan.calibrated):
        return
    if plan.policy != plan.calibrated_verifier:
        yield f"the policy is {plan.policy}, and the calibration is of {made.verifier}"
    now = setting(plan, plan.calibrated_verifier, plan.models, plan.gate_banks or plan.banks)
    for name, ours in now:
        if ours and ours != (theirs := getattr(made.setting, name)) and theirs:
            yield f"{name}: {_spelt(ours)}, where it had {_spelt(theirs)}"
    if shared := len(marks.asked(items).intersection(made.marks.split())):
        yield f"it was made on {shared:,} of these very questions, which cannot test it"


def _spelt(value: str | tuple[str, ...]) -> str:
    return value if isinstance(value, str) else some(value, NAMED)


def warn_of_doubts(plan: QaPlan, warn: Callable[[str], None], items: Sequence[Item] = ()) -> None:
    if found := list(doubts(plan, items)):
        warn(_warning(found))


def _warning(found: Sequence[str]) -> str:
    return f"{DIFFERS}: {'; '.join(found)}."


def kept(plan: QaPlan, items: Sequence[Item], records: Sequence[Record]) -> Kept | None:
    if not plan.calibrated:
        return None
    name, specs = plan.calibrated_verifier, {model.spec for model in plan.models}
    grades = [
        one.grade
        for one in replies(plan, records, plan.gate_banks, specs)
        if one.answers and one.counts_for(name) and one.verdicts[name].accepted
    ]
    found = tuple(doubts(plan, items))
    return Kept(accepted=len(grades), wrong=grades.count(Grade.INCORRECT), doubts=found)


def fitted(plan: QaPlan, items: Sequence[Item]) -> int:
    """How many of the questions the kit's verifiers were fitted or tuned on."""
    asked = marks.asked(items) if plan.screens else set()
    return len(asked & marks.fitted(plan.all_verifiers))


def remarks(made: Calibration | None, found: Kept | None, fitted: int) -> Iterator[str]:
    """For the headline."""
    if made and found:
        yield f"The calibration promises that {made.promise}."
        if risk := share(found.wrong, found.accepted):
            broken = ", clearly more than promised" if risk.low > made.max_wrong else ""
            yield (
                f"Here it accepts {counted(found.accepted, 'answer')}, with {found.wrong:,} wrong: "
                f"{percent(risk.value)}{broken}."
            )
        if found.doubts:
            yield _warning(found.doubts)
    if fitted:
        yield flattered(fitted)


def flattered(fitted: int) -> str:
    return (
        f"The kit's verifiers were fitted or tuned on {fitted:,} of these questions, so they "
        "look better here than they are. `echo-exam compare` leaves those out."
    )
