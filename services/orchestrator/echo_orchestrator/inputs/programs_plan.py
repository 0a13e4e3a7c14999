"""What the programs of a plan may import, and how its prompt says so."""

from collections.abc import Sequence
from typing import Self, TypeVar

from pydantic import Field

from echo_core.sandbox import IMPORTS, Importable, Job
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.inputs.templates import fill
from echo_orchestrator.plan import Plan
from echo_orchestrator.report.text import listed

J = TypeVar("J", bound=Job)


class ProgramsPlan(Plan):
    imports: tuple[Importable, ...] | None = omitted_at(None)
    """What programs may import. Left out, a new run gets all and stores the list.

    A stored plan with no list had none.
    """
    prompts: dict[str, str] = Field(default_factory=dict)
    """Templates by name, in place of those in the exam's `prompts.toml`."""

    def with_imports(self) -> Self:
        return self.model_copy(update={"imports": IMPORTS}) if self.imports is None else self

    def under_rule(self, job: J) -> J:
        """For the sandbox. The rule is the whole run's, so no receipt repeats it."""
        return job.model_copy(update={"imports": self.imports or ()})

    def with_import_rule(self, prompt: str) -> str:
        """The rule has its own templates, so that it also follows a prompt of the user's."""
        if self.imports is None:
            return prompt
        rule = self.prompts["imports" if self.imports else "no_imports"]
        return f"{prompt}\n\n{fill(rule, modules=', '.join(self.imports))}"

    def sandbox_caveats(self, layers_seen: Sequence[Sequence[str]]) -> list[str]:
        """One for each set of layers under which a program ran."""
        return [
            f"Programs could import {listed(self.imports or ['nothing'])}, and ran in the sandbox "
            f"under these layers: {listed(layers)}."
            for layers in layers_seen
        ]
