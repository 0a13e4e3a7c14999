"""What every exam's plan holds, and the frozen form that a run keeps."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field

from echo_core.errors import InputError
from echo_core.messages import Count, Message, Sha256
from echo_core.relay import Model
from echo_core.suggestions import did_you_mean
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.ledger.terms import Limits, Standing

Split = Literal["dev", "exam"]


class Plan(Message):
    """The science of a run. Each exam extends it."""

    name: str = Field(pattern=r"^\w[\w.-]*$", max_length=64)
    """It names the run's folder, and the plan in your history of runs."""
    exam: str
    """Which exam it is for: `qa`, `arc2`, `arc3`, `swebench` or `memx`."""
    title: str
    """The report's heading."""
    practice: bool = False
    """A practice run only shows that the kit works, and its gate does not count."""
    split: Split = "exam"
    """Tune on `dev`, which is always exploratory, and test on `exam`."""
    seed: Count = 0
    """It decides which items are drawn for the sample."""
    models: tuple[Model, ...] = ()
    """The models to examine. Each is compared with itself."""
    dev_models: tuple[Model, ...] = ()
    """Run on the dev split only, after the others, while the budget lasts."""
    arms: tuple[str, ...] = ()
    """The arms to run. Empty means all."""
    limit: int | None = Field(default=None, ge=1)
    """Only the first items of each bank's sample."""
    notes: tuple[str, ...] = ()
    """Sentences that the run prints at its start, and the report repeats."""
    next_steps: tuple[str, ...] = ()
    """Lines that the run prints at its end."""

    @property
    def asks_models(self) -> bool:
        """False where `models` only names those whose replies existed before the run."""
        return True

    @property
    def all_models(self) -> tuple[Model, ...]:
        return (*self.models, *self.dev_models)

    @property
    def model_labels(self) -> dict[str, str]:
        """By spec, for the models that have one."""
        return {one.spec: one.label for one in self.all_models if one.label}

    @property
    def reads(self) -> bool:
        """Whether a sitting needs the weights of the firewall's models."""
        return False

    @property
    def recorded(self) -> Mapping[str, str]:
        """The verifiers whose verdicts no audit recomputes, and whose code gave them."""
        return {}

    @property
    def packages(self) -> Sequence[str]:
        """Those that it needs beside the kit. No image has them."""
        return ()

    @property
    def confides(self) -> str | None:
        """What it holds of the user's own data, beyond this run's items."""
        return None

    @property
    def not_held_out(self) -> str | None:
        """Why a new run of it tests nothing, since the kit was developed on its items."""
        return None

    def asked_again(self) -> Self:
        """The plan for a rerun."""
        return self

    def renumbered(self, stored: Mapping[str, object]) -> list[str]:
        """A line for each rule that this plan, as it was stored, names by an older number."""
        return [
            f"The plan names {old}, which was read as this release's {getattr(self, key)}."
            for key, old in stored.items()
            if key in ("policy", "grader")
            and "-" in str(old)
            and getattr(self, key, old) != str(old).lower()
        ]

    def require_model(self) -> None:
        if not self.models:
            raise InputError("The plan names no model. Add one, or pass --model SPEC.")

    def require_arms(self, known: Iterable[str], *also_named: str) -> None:
        names = list(map(str, known))
        for arm in (*self.arms, *also_named):
            if arm not in names:
                raise InputError(
                    f"There is no arm {arm[:60]!r}.{did_you_mean(arm, names)} "
                    f"This exam's arms are: {', '.join(names)}. Name those with --arm."
                )


class Science(Message):
    """All that makes two runs the same exam."""

    plan: dict[str, Any]
    items_sha256: Sha256
    data_sha256: dict[str, Sha256]


class DevRun(Message):
    plan: str
    split: Split
    report_sha256: Sha256


class Statement(Message):
    """What `freeze` signs. It holds no time, which only a posting elsewhere can prove."""

    format: Literal[1] = 1
    science: Science
    changes: tuple[str, ...]
    """What the flags changed in the plan as written."""
    kit_version: str
    source_sha256: Sha256
    dev_run: DevRun | None
    earlier_runs: Count
    """How many runs on any of these items the signer's history held."""
    public_key: str = Field(pattern=r"^[0-9a-f]{64}$")


class Signed(Message):
    statement: Statement
    signature: str
    """Ed25519, over the statement's canonical JSON."""


class FrozenPlan(Message):
    """`plan.json`: fixed before the first call. The first receipt commits to it."""

    format: Literal[1] = 1
    plan: dict[str, Any]
    """The exam's own plan, with the flags applied."""
    standing: Standing
    changes: tuple[str, ...]
    """What differs from the signed statement or, without one, from the plan as written."""
    declarations: tuple[str, ...]
    """What a reader must know about the inputs, such as a file that is not the pinned one."""
    data_sha256: dict[str, Sha256]
    items_sha256: Sha256
    limits: Limits
    preregistration: Signed | None = omitted_at(None)

    @property
    def statement(self) -> Statement | None:
        return self.preregistration.statement if self.preregistration else None

    @property
    def science(self) -> Science:
        return Science(plan=self.plan, items_sha256=self.items_sha256, data_sha256=self.data_sha256)
