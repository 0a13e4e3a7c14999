"""The commands that read a run's results."""

from pathlib import Path
from typing import Annotated

import typer

from echo_orchestrator.cli import arguments as arg
from echo_orchestrator.cli.arguments import option

app = typer.Typer()


@app.command()
def calibrate(
    folder: arg.RunFolder,
    max_wrong: Annotated[str, option("The share of accepted answers that may be wrong.", "SHARE")],
    out: Annotated[Path, option("A new file, for --calibration.", "FILE")],
    confidence: Annotated[str, option("How sure the promise is. Default: 0.95.", "SHARE")] = "0.95",
    verifier: Annotated[
        str | None,
        option("Whose threshold. Default: the policy, or the one scored verifier.", "NAME"),
    ] = None,
    model: arg.OnlyModels = None,
    bank: arg.Banks = None,
    fitted_on: arg.FittedOn = None,
) -> None:
    """Find a threshold that bounds the share of wrong answers. That is of the accepted ones."""
    from echo_orchestrator.cli import studying

    studying.calibrate(
        folder,
        out,
        max_wrong=max_wrong,
        confidence=confidence,
        verifier=verifier,
        banks=bank or (),
        models=model or (),
        fitted_on=fitted_on,
    )


@app.command()
def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="RUN…", help="The runs' folders.")],
    by: Annotated[
        arg.By | None, option("What a row is. Default: verifier for one run, else run.")
    ] = None,
    verifier: Annotated[
        list[str] | None,
        option("Only this verifier. Repeatable. Differences are from the first.", "NAME"),
    ] = None,
    coverage: Annotated[
        list[str] | None,
        option("Give the risk here. Repeatable. Default: 0.25, 0.5 and 0.75.", "SHARE"),
    ] = None,
    model: arg.OnlyModels = None,
    bank: arg.Banks = None,
    fitted_on: arg.FittedOn = None,
    out: Annotated[Path | None, option("Also write a .md, .tex or .json file.", "FILE")] = None,
) -> None:
    """Set verifiers, models or runs side by side. Only their common questions count."""
    from echo_orchestrator.cli import studying

    studying.compare(
        folders,
        out,
        by=by.value if by else None,
        verifiers=verifier or (),
        coverages=coverage or (),
        banks=bank or (),
        models=model or (),
        fitted_on=fitted_on,
    )


@app.command()
def export(
    folder: arg.RunFolder,
    out: Annotated[Path, option("A new .csv, .parquet, .jsonl, .tex, .md or .pdf.", "FILE")],
    table: Annotated[str | None, option("Only this table, in .tex or .md.", "NAME")] = None,
    chart: Annotated[str | None, option("The chart of a .pdf. Default: the first.", "NAME")] = None,
    width: Annotated[
        str | None,
        option("Of a .pdf, 2.5in to 20in; also cm, mm, pt or bp. Default: 6.5in.", "SIZE"),
    ] = None,
    label: Annotated[
        list[str] | None, option("A short name for a model. Repeatable.", "NAME=SHORT")
    ] = None,
) -> None:
    """Write a run's rows, tables or charts to a file. Tables are LaTeX or Markdown, charts PDF."""
    from echo_orchestrator.cli.terminal import say
    from echo_orchestrator.runs.export import write

    what = write(folder, out, table=table, chart=chart, width=width, labels=label or ())
    say(f"Wrote {what} to {out}.")
