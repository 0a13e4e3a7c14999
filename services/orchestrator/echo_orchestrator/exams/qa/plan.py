"""The plan of a question-answering exam."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Final, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FiniteFloat,
    field_validator,
    model_validator,
)

from echo_core.errors import InputError
from echo_core.firewall import READS, RULES, VERIFIERS, Source, Wikipedia
from echo_core.grader import LATEST_GRADER, Grade, GraderVersion
from echo_core.messages import Count, Message, Sha256
from echo_core.relay import Model
from echo_core.rule_names import todays
from echo_core.suggestions import did_you_mean
from echo_orchestrator.exams.qa.selective.calibration import Calibration
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.plan import Plan

JUDGE_MAX_TOKENS = 4096
WRONG_COST = 3
VERIFIER_TIMEOUT_S = 30
MAX_VERIFIERS = 32
SAMPLES = 5

OWN_BANK = "questions"
LABELS: Final = "labels"
"""In the place of a grader: the grades came with the replies."""
CALIBRATED = "calibrated"
"""In the place of a policy, until the plan's calibration is read: its verifier."""


class Arm(StrEnum):
    M = "M"
    M_R = "M+R"
    M_R_ECHO = "M+R+ECHO"
    M_ECHO = "M+ECHO"
    TRIVIAL = "trivial"


SCREENS = {Arm.M_R_ECHO: Arm.M_R, Arm.M_ECHO: Arm.M}
"""For each ECHO arm, the arm whose reply it puts through the firewall."""


def _verifier_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name, re.ASCII):
        raise ValueError(
            "name a verifier with letters, digits, _ and -, such as contains. A plan never names "
            "code to import"
        )
    return todays(name.lower(), VERIFIERS)


def _encoding(name: str) -> str:
    from charset_normalizer.utils import iana_name

    try:
        "".encode(iana_name(name))  # base64 is a codec too
        return iana_name(name)
    except (ValueError, LookupError) as error:
        raise ValueError("name a code page, such as windows-1251 or shift_jis") from error


def _grader(name: str) -> str:
    known = [*LATEST_GRADER.values(), LABELS]
    if (found := todays(str(name).lower(), LATEST_GRADER)) not in known:
        raise ValueError(f"no such grader.{did_you_mean(found, known)} Use: {', '.join(known)}")
    return found


VerifierName = Annotated[str, AfterValidator(_verifier_name)]
Encoding = Annotated[str, Field(max_length=40), AfterValidator(_encoding)]


class Bank(Message):
    name: str
    """A published bank such as `simpleqa`, or `questions` for your own file."""
    role: Literal["gate", "control"] = "control"
    """The finding, D1 and D2 are decided on the `gate` banks."""
    dev: int | None = Field(default=None, ge=0)
    """How many questions the dev split has. With neither size, both splits take every row."""
    exam: int | None = Field(default=None, ge=0)
    """How many the exam split has. Left out, it takes every row that `dev` did not set aside."""
    arms: tuple[Arm, ...] = (Arm.M, Arm.M_R, Arm.M_R_ECHO, Arm.TRIVIAL)
    """The arms that this bank's questions are put to."""
    max_tokens: int = Field(default=2048, ge=1, le=1_000_000)
    """The output limit of one reply. A model that reasons needs thousands."""
    note: str = ""
    """What the bank is there to show."""

    def asks(self, arm: Arm) -> bool:
        """Whether the model is called in this arm, for its own sake or for ECHO's."""
        return any(SCREENS.get(own, own) is arm for own in self.arms)

    @property
    def treatment(self) -> Arm | None:
        """The ECHO arm that it is judged on: M+R+ECHO where it can be, or else M+ECHO."""
        return next((arm for arm, base in SCREENS.items() if {arm, base} <= set(self.arms)), None)


class Beats(Message):
    verifier: VerifierName
    """The verifier that is predicted to have the lower AURC."""
    baseline: VerifierName
    """The verifier that it is tested against."""

    @model_validator(mode="before")
    @classmethod
    def _is_a_table(cls, given: object) -> object:
        if not isinstance(given, dict | Beats):
            raise ValueError('write [{ verifier = "reads", baseline = "logprob" }]')
        return given

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.verifier == self.baseline:
            raise ValueError("a verifier cannot beat itself. Name another as the baseline")
        return self


class Thresholds(Message):
    conditions: tuple[Literal["D1", "D2", "D3", "D4", "D5"], ...] = Field(
        default=("D1", "D2", "D3", "D4"), min_length=1
    )
    """Those of the gate. D5, that the finding is `helps`, is added for your own questions."""
    min_model_share: float = Field(default=0.75, gt=0, le=1)
    """D1, D2 and the finding must hold in this share of the planned models, rounded up."""
    max_error_share: float = Field(default=0.05, ge=0, lt=1)
    """A model fails D1 and D2 if more of its planned questions than this could not be compared."""
    min_correct_kept: float | None = omitted_at(None, gt=0, le=1)
    """It adds D6: ECHO keeps at least this share of a model's right answers."""
    beats: tuple[Beats, ...] = omitted_at((), max_length=MAX_VERIFIERS)
    """Each adds a condition, H1 and so on, and has both verifiers scored."""


class Scores(Message):
    """Another checker's, from the file `name`."""

    name: str
    sha256: Sha256
    squashed: bool
    """Some lie outside 0 to 1."""
    skipped: Count
    """Rows of other models, or past the plan's limit."""
    passes_from: FiniteFloat
    """On the file's own scale, where the plan has no threshold."""
    by_model: dict[str, dict[str, FiniteFloat]]
    """And by the item's id."""


class ReplyFile(Message):
    name: str
    contexts: bool
    """Each row brings its own evidence, and nothing is searched."""
    without_gold: Count
    without_label: Count


class QaPlan(Plan):
    exam: Literal["qa"]
    banks: tuple[Bank, ...] = Field(default=(Bank(name=OWN_BANK, role="gate"),), min_length=1)
    """The sets of questions. Left out, there is only the bank `questions`."""
    questions: str | None = omitted_at(None)
    """The file of the bank `questions`. A frozen plan holds its digest, and no path."""
    replies: ReplyFile | None = omitted_at(None)
    """The kit fills this in for `--replies`. `models` then names the file's systems."""
    encoding: Encoding | None = omitted_at(None)
    """Of the file of questions or replies, where it is neither Unicode nor Windows-1252."""
    evidence: tuple[Source | str, ...] = ("wikipedia",)
    """`wikipedia`, `practice` or paths from the plan's folder. A run holds their digests."""
    policy: VerifierName = "contains-2"
    """The verifier that decides the ECHO arms."""
    verifiers: tuple[VerifierName, ...] = omitted_at((), max_length=MAX_VERIFIERS)
    """Scored beside it, on the same replies. The firewall's rules always are."""
    threshold: float | None = omitted_at(None, gt=0, le=1)
    """The least score that the policy passes or, if that is a rule, the one scored verifier."""
    calibration: Calibration | str | None = omitted_at(None)
    """A path in a plan file, and all of that file once frozen. It sets `threshold`."""
    scores: dict[VerifierName, Scores] = omitted_at({})
    """The kit fills this in for `--scores`."""
    labels: dict[str, dict[str, dict[Arm, Grade]]] = omitted_at({})
    """The kit fills this in for `rescore --labels`: the user's grades, by model, item and arm."""
    verifier_timeout_s: float = omitted_at(VERIFIER_TIMEOUT_S, gt=0, le=3600)
    """The time that an installed verifier has for one verdict. Loading it gets 60 s more."""
    consistency_samples: int = omitted_at(SAMPLES, ge=1, le=100)
    """The further replies that `self-consistency` buys for each one that it scores."""
    foreign: dict[VerifierName, str] = omitted_at({})
    """The kit fills this in: for each verifier whose code is not its own, whose it is."""
    grader: Annotated[GraderVersion | Literal["labels"], BeforeValidator(_grader)] = "match-2"
    """`match` or `includes`, or `labels` for the grades that came with recorded replies."""
    judge: Model | None = omitted_at(None)
    """A model, or its spec, that also grades every reply that is not a choice or a sum."""
    judge_max_tokens: int = omitted_at(JUDGE_MAX_TOKENS, ge=1, le=1_000_000)
    """The judge's output limit."""
    wrong_cost: float = omitted_at(WRONG_COST, gt=0, le=10**6)
    """A wrong answer costs as much as this many right ones earn."""
    thresholds: Thresholds = Thresholds()
    """What the gate asks for."""
    prompts: dict[str, str] = Field(default_factory=dict)
    """Templates with `$question` and the like. A run's `plan.json` shows the kit's own.

    They are `short`, `choice`, `number`, `worked`, `essay`, `evidence`, `judge`, `judge_rubric`
    and `self_check`.
    """

    @field_validator("judge", mode="before")
    @classmethod
    def _from_spec(cls, judge: object) -> object:
        return {"spec": judge} if isinstance(judge, str) else judge

    @model_validator(mode="before")
    @classmethod
    def _policy_of_the_calibration(cls, fields: object) -> object:
        if isinstance(fields, dict) and isinstance(fields.get("calibration"), str):
            if fields.get("threshold"):
                raise ValueError("a calibration sets the threshold. Keep one of the two")
            return {"policy": CALIBRATED} | fields
        return fields

    @model_validator(mode="after")
    def _threshold_has_a_verifier(self) -> Self:
        if self.threshold and not self.thresholded:
            raise ValueError(
                f"a threshold needs one verifier with a score, and {self.policy} is a rule. "
                "Name that verifier as the policy, as in `--policy reads`"
            )
        return self

    @model_validator(mode="after")
    def _threshold_is_the_calibrated_one(self) -> Self:
        is_rule = self.calibrated_verifier in RULES.values()
        if self.calibrated and self.threshold != (None if is_rule else self.calibrated.threshold):
            raise ValueError("the threshold is not the calibration's. Name that by its file alone")
        return self

    @property
    def calibrated(self) -> Calibration | None:
        return None if isinstance(self.calibration, str) else self.calibration

    @property
    def calibrated_verifier(self) -> str:
        """By today's name, or empty."""
        return _verifier_name(self.calibrated.verifier) if self.calibrated else ""

    @property
    def thresholded(self) -> str | None:
        """The calibrated one, the policy or, if that is a rule, the one scored verifier."""
        scored = [name for name in self.all_verifiers if name not in RULES.values()]
        if self.calibrated_verifier in scored:
            return self.calibrated_verifier
        return self.policy if self.policy in scored else scored[0] if len(scored) == 1 else None

    @property
    def reads(self) -> bool:
        return READS in self.all_verifiers and self.screens

    @property
    def all_verifiers(self) -> list[str]:
        tested = (name for one in self.thresholds.beats for name in (one.verifier, one.baseline))
        named = (self.policy, *self.verifiers, *self.foreign, *tested, self.calibrated_verifier)
        return list(dict.fromkeys((*RULES.values(), *filter(None, named))))

    @property
    def rules(self) -> GraderVersion:
        """The grader's. They find the answer in a reply, also where labels grade it."""
        return LATEST_GRADER["match"] if self.grader == LABELS else self.grader

    @property
    def asks_models(self) -> bool:
        return not self.replies

    @property
    def gate_banks(self) -> list[Bank]:
        """Those that decide the gate, and have two arms to compare."""
        return [bank for bank in self.banks if bank.role == "gate" and bank.treatment]

    def has_evidence(self, arm: Arm | None) -> bool:
        """Whether this ECHO arm can have any extract."""
        return arm is Arm.M_R_ECHO or bool(self.replies and (self.replies.contexts or self.sources))

    def searches(self, bank: Bank) -> bool:
        if self.replies:
            return Arm.M_ECHO in bank.arms and not self.replies.contexts and bool(self.evidence)
        return bank.asks(Arm.M_R)

    @property
    def recorded(self) -> Mapping[str, str]:
        return self.foreign | {name: scores.name for name, scores in self.scores.items()}

    @property
    def confides(self) -> str | None:
        if not (made := self.calibrated) or OWN_BANK not in made.setting.banks:
            return None
        return (
            f"a calibration on your own questions. It names {', '.join(made.setting.models)} and "
            f"{made.judged_by}, and has digests by which anyone can confirm a guess at a question"
        )

    def asked_again(self) -> Self:
        """Scores and grades that were brought for a model's replies are not those of its next."""
        if self.replies:
            return self
        if needed := self.scores.keys() & {self.policy, self.thresholded}:
            raise InputError(
                f"This run rests on the scores of {min(needed)}, which new replies would lack. "
                "Rerun the original, and rescore that with scores for its replies."
            )
        verifiers = tuple(name for name in self.verifiers if name not in self.scores)
        return self.model_copy(update={"verifiers": verifiers, "scores": {}, "labels": {}})

    @property
    def packages(self) -> Sequence[str]:
        return sorted({by for name, by in self.foreign.items() if name not in VERIFIERS.values()})

    def check_grader(self, grader: str) -> None:
        if not (file := self.replies):
            if grader == LABELS:
                raise InputError(
                    "Only recorded replies have labels. Bring some with `run --replies FILE`, or "
                    f"use the grader {' or '.join(LATEST_GRADER)}."
                )
        elif lacking := file.without_label if grader == LABELS else file.without_gold:
            what = "label" if grader == LABELS else "gold answer"
            raise InputError(
                f"The grader {grader} needs a {what} for every reply, and {lacking:,} in "
                f"{file.name} had none that can be used. Run that file with `--grader {grader}` "
                "to see which."
            )

    @property
    def screens(self) -> bool:
        return any(arm in SCREENS for bank in self.banks for arm in bank.arms)

    @property
    def sources(self) -> tuple[Source, ...]:
        named = (Wikipedia() if source == "wikipedia" else source for source in self.evidence)
        return tuple(source for source in named if not isinstance(source, str))


def latest_grader(name: str) -> GraderVersion:
    """Takes a plain name, or a versioned one."""
    for version in LATEST_GRADER.values():
        if todays(name, LATEST_GRADER) == version:
            return version
    raise InputError(f"There is no grader {name!r}. Use: {', '.join(LATEST_GRADER)}.")


def grader_named(name: str) -> str:
    try:
        return _grader(name)
    except ValueError as error:
        raise InputError(f"--grader {name[:80]!r}: {error}.") from error


def policy_named(name: str, flag: str = "policy") -> str:
    try:
        return _verifier_name(name)
    except ValueError as error:
        raise InputError(f"--{flag} {name[:80]!r}: {error}.") from error
