"""The arguments that several commands share."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from echo_orchestrator.options import Options


class By(StrEnum):
    VERIFIER = "verifier"
    MODEL = "model"
    RUN = "run"


class Runtime(StrEnum):
    LOCAL = "local"
    COMPOSE = "compose"
    RAY = "ray"
    AUTO = "auto"


def option(help_text: str, metavar: str | None = None, *names: str) -> object:
    return typer.Option(*names, help=help_text, metavar=metavar, show_default=False)


RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
Out = Annotated[Path | None, option("A new or empty folder. Default: under runs/.", "DIR")]
Rows = Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines; - reads standard input.")]
Budget = Annotated[str | None, option("The hard cap. No paid model runs without it.", "USD")]
Floor = Annotated[str | None, option("The account's balance must stay above this.", "USD")]
Balance = Annotated[str | None, option("The balance, where the key cannot read it.", "USD")]
MaxCalls = Annotated[int | None, option("The cap on calls to each model.", "N")]
Prices = Annotated[
    list[str] | None,
    option("USD for a million tokens, where a server lists none. Repeatable.", "[NAME=]IN,OUT"),
]
Concurrency = Annotated[int | None, option("Calls at once, 1 to 256.", "N")]
Check = Annotated[bool, option("Exit 1 unless the gate is green.", None, "--check")]
Evidence = Annotated[
    list[str] | None, option("wikipedia, a corpus or a run. Repeatable.", "SOURCE")
]
Services = Annotated[
    list[str] | None, typer.Argument(help="Their names. Default: those of exam A.")
]
Games = Annotated[Path | None, option("A folder of ARC-AGI-3's games.", "DIR")]
Judge = Annotated[str | None, option("A model that also grades the replies.", "SPEC")]
Policy = Annotated[
    str | None,
    option("The verifier that decides: reads, contains, supports or another.", "NAME"),
]
Verifiers = Annotated[
    list[str] | None, option("A verifier to score beside the policy. Repeatable.", "NAME")
]
Threshold = Annotated[
    float | None, option("The least score that passes, in place of the verifier's own.", "0..1")
]
Calibration = Annotated[
    Path | None, option("What `calibrate` wrote. It sets the policy and its threshold.", "FILE")
]
Scores = Annotated[
    list[str] | None,
    option("Another checker's rows of model, id and score. Repeatable.", "NAME=FILE"),
]
OnlyModels = Annotated[list[str] | None, option("Only this model. Repeatable.", "NAME")]
FittedOn = Annotated[
    Path | None, option("Leave out these questions, which your checker was fitted on.", "FILE")
]
Samples = Annotated[int | None, option("Further replies for self-consistency. Default: 5.", "N")]
Models = Annotated[list[str] | None, option("Replaces the plan's models. Repeatable.", "SPEC")]
Banks = Annotated[list[str] | None, option("Only this bank. Repeatable.", "NAME")]
Arms = Annotated[list[str] | None, option("Only this arm. Repeatable.", "NAME")]
Limit = Annotated[int | None, option("Only the first N items of each bank.", "N")]
Data = Annotated[Path | None, option("Benchmark files already on disk.", "DIR")]
Sample = Annotated[Path | None, option("Row ids as JSON, in place of the draw.", "FILE")]
Questions = Annotated[Path | None, option("Your own questions, or a folder of ARC tasks.", "PATH")]
Actions = Annotated[int | None, option("The budget of actions for one game.", "N")]
Grader = Annotated[str | None, option("The grader's rules.", "match|includes")]
Grades = Annotated[
    str | None,
    option("The grader's rules, or the labels of recorded replies.", "match|includes|labels"),
]
Replies = Annotated[Path | None, option("Replies that exist, or other tools' logs.", "PATH")]
Columns = Annotated[
    str | None, option("The columns of --replies: reply=answer,label=verdict", "ROLE=NAME,…")
]


def flags_of(context: typer.Context, names: Iterable[str]) -> dict[str, object]:
    """A command's flags by the names of a run's options, which are plural for repeatable ones."""
    from echo_orchestrator.options import SINGULAR

    return {name: context.params.get(SINGULAR.get(name, name)) for name in names}


def options_of(context: typer.Context, **more: object) -> "Options":
    from echo_orchestrator.options import Options

    return Options.from_flags(**flags_of(context, Options.model_fields) | more)
