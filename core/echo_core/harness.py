"""The messages and client of the grader's SWE-bench harness."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from echo_core.client import ServiceClient
from echo_core.messages import Failed, Message, Outcome
from echo_core.workspace import Diff, ImageName

Fault = Literal["does_not_apply", "timeout", "killed", "flood"]
FAULTS: dict[Fault, str] = {
    "does_not_apply": "The patch does not apply.",
    "timeout": "The tests took longer than the plan's `harness_timeout_s`.",
    "killed": "The test run was ended before its time.",
    "flood": "The tests printed more than can be graded.",
}


class Instance(Message):
    """What grading needs. But for the image's name, no agent may see any of it."""

    instance_id: str = Field(pattern=r"^\w[\w.-]*$", max_length=100)
    repo: str
    version: str
    base_commit: str
    image: ImageName
    test_patch: Diff
    fail_to_pass: tuple[str, ...]
    pass_to_pass: tuple[str, ...]
    test_command: str | None = None
    """For an image that the kit built. Official instances get the harness's own script."""


class Evaluation(Message):
    instance: Instance
    patch: Diff
    """An empty patch is tested too."""
    timeout_s: int = Field(default=1800, ge=1, le=7200)
    network: bool = Field(default=False, exclude_if=lambda value: not value)
    """Whether the patch and its tests may use the network."""

    @property
    def offline(self) -> bool:
        return not (self.network or self.instance.test_command)


class Evaluated(Outcome):
    """A patch's grade. A failure of Docker or of the harness is `Failed`."""

    outcome: Literal["evaluated"] = "evaluated"
    resolved: bool
    harness: str
    """Its version."""
    image_id: str
    image_digests: tuple[str, ...]
    logs: dict[Literal["run_instance.log", "test_output.txt", "report.json"], str]
    offline: bool = Field(default=False, exclude_if=lambda value: not value)
    """An official instance ran without the network that the harness itself would give it."""
    rules: str | None = Field(default=None, exclude_if=lambda value: not value)
    """The version of the harness whose rules the kit applied, in place of its own."""
    fault: Fault | None = Field(default=None, exclude_if=lambda value: not value)
    """What kept the tests from their end. One run cannot show that the patch is to blame."""

    @property
    def grader(self) -> str:
        mended = f", with the kit's rendering of {self.rules}'s grading rules"
        return self.harness + (mended if self.rules else "")


EVALUATED: TypeAdapter[Evaluated | Failed] = TypeAdapter(
    Annotated[Evaluated | Failed, Field(discriminator="outcome")]
)


class HarnessClient(ServiceClient):
    name = "harness"

    async def evaluate(self, evaluation: Evaluation) -> Evaluated | Failed:
        return await self.post("/v1/evaluate", evaluation, EVALUATED)
