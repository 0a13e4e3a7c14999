"""The commands that make a run, check it and publish it."""

from pathlib import Path
from typing import Annotated

import typer

from echo_orchestrator.cli import arguments as arg
from echo_orchestrator.cli.arguments import option

app = typer.Typer()


@app.command()
def run(
    context: typer.Context,
    plan: Annotated[
        str,
        typer.Argument(help="A shipped plan, a TOML file, a frozen plan, or a run to sit again."),
    ],
    out: arg.Out = None,
    model: arg.Models = None,
    split: Annotated[str | None, option("Which sample to sit. Default: exam.", "dev|exam")] = None,
    bank: arg.Banks = None,
    arm: arg.Arms = None,
    limit: arg.Limit = None,
    data: arg.Data = None,
    sample: arg.Sample = None,
    questions: arg.Questions = None,
    replies: arg.Replies = None,
    columns: arg.Columns = None,
    evidence: arg.Evidence = None,
    policy: arg.Policy = None,
    verifier: arg.Verifiers = None,
    threshold: arg.Threshold = None,
    calibration: arg.Calibration = None,
    scores: arg.Scores = None,
    consistency_samples: arg.Samples = None,
    grader: arg.Grades = None,
    judge: arg.Judge = None,
    games: arg.Games = None,
    actions: arg.Actions = None,
    budget_usd: arg.Budget = None,
    floor_usd: arg.Floor = None,
    balance_usd: arg.Balance = None,
    price: arg.Prices = None,
    max_calls: arg.MaxCalls = None,
    concurrency: arg.Concurrency = None,
    runtime: Annotated[
        arg.Runtime,
        typer.Option(help="Where services run. auto: compose if Docker answers. ray: RAY_ADDRESS."),
    ] = arg.Runtime.LOCAL,
    dry_run: Annotated[
        bool,
        option("Check everything and forecast the cost. Spend nothing.", None, "--dry-run"),
    ] = False,
    check: arg.Check = False,
) -> None:
    """Run a plan, and write a sealed report."""
    if dry_run:
        from echo_orchestrator.cli.dry_run import dry_run as forecast

        raise typer.Exit(forecast(arg.options_of(context), runtime))
    from echo_orchestrator.cli import running

    raise typer.Exit(running.run(arg.options_of(context), out, runtime=runtime, check=check))


@app.command()
def freeze(
    context: typer.Context,
    plan: Annotated[str, typer.Argument(help="A shipped plan or a TOML file.")],
    out: Annotated[
        Path | None, option("The signed file. Default: PLAN.frozen.json.", "FILE")
    ] = None,
    dev_run: Annotated[
        Path | None, option("The run that it rests on. Default: the latest on dev.", "RUN")
    ] = None,
    model: arg.Models = None,
    bank: arg.Banks = None,
    arm: arg.Arms = None,
    limit: arg.Limit = None,
    data: arg.Data = None,
    sample: arg.Sample = None,
    questions: arg.Questions = None,
    replies: Annotated[Path | None, typer.Option(hidden=True)] = None,  # to say why not
    columns: Annotated[str | None, typer.Option(hidden=True)] = None,
    evidence: arg.Evidence = None,
    policy: arg.Policy = None,
    verifier: arg.Verifiers = None,
    threshold: arg.Threshold = None,
    calibration: arg.Calibration = None,
    consistency_samples: arg.Samples = None,
    grader: arg.Grades = None,
    judge: arg.Judge = None,
    games: arg.Games = None,
    actions: arg.Actions = None,
) -> None:
    """Sign a plan, and print a digest to post. It covers the sample and the kit's source."""
    from echo_orchestrator.cli import preregistering

    preregistering.freeze(arg.options_of(context), dev_run, out)


@app.command()
def resume(
    context: typer.Context,
    folder: arg.RunFolder,
    retry_unknown: Annotated[
        bool, option("Repeat calls that may already have been paid.", None, "--retry-unknown")
    ] = False,
    budget_usd: arg.Budget = None,
    floor_usd: arg.Floor = None,
    balance_usd: arg.Balance = None,
    price: arg.Prices = None,
    max_calls: arg.MaxCalls = None,
    concurrency: arg.Concurrency = None,
    runtime: Annotated[
        arg.Runtime | None, option("Where services run. Default: as the run began.")
    ] = None,
    check: arg.Check = False,
) -> None:
    """Carry on with a run. Nothing is paid twice, and failures are tried again."""
    from echo_orchestrator.cli import running
    from echo_orchestrator.options import Order

    order = Order.from_flags(**arg.flags_of(context, Order.model_fields))
    raise typer.Exit(running.resume(folder, order, runtime=runtime, check=check))


@app.command()
def rescore(
    context: typer.Context,
    folder: arg.RunFolder,
    out: arg.Out = None,
    policy: arg.Policy = None,
    verifier: arg.Verifiers = None,
    threshold: arg.Threshold = None,
    calibration: arg.Calibration = None,
    scores: arg.Scores = None,
    grader: arg.Grades = None,
    labels: Annotated[Path | None, option("An export with corrected grades.", "FILE")] = None,
    judge: arg.Judge = None,
    budget_usd: arg.Budget = None,
    floor_usd: arg.Floor = None,
    balance_usd: arg.Balance = None,
    price: arg.Prices = None,
    max_calls: arg.MaxCalls = None,
    concurrency: arg.Concurrency = None,
    check: arg.Check = False,
) -> None:
    """Score a run's replies anew, with other verifiers or grades. Only a judge can cost money."""
    from echo_orchestrator.cli import running

    options = arg.options_of(context, plan="rescore")
    raise typer.Exit(running.rescore(folder, out, options, check=check))


@app.command()
def audit(
    path: Annotated[Path, typer.Argument(metavar="RUN|ZIP", help="A run, or a published zip.")],
    replay: Annotated[
        bool, option("Also run each program and episode again.", None, "--replay")
    ] = False,
    games: arg.Games = None,
    withheld: Annotated[Path | None, option("A gated run's PRIVATE zip.", "FILE")] = None,
    signer: Annotated[str | None, option("Fail unless this key sealed it.", "FINGERPRINT")] = None,
    frozen: Annotated[str | None, option("Fail unless it kept to this plan.", "DIGEST")] = None,
) -> None:
    """Check a run's seal, and derive its files again, offline."""
    from echo_orchestrator.cli import auditing

    raise typer.Exit(
        auditing.audit(
            path, replay=replay, games=games, withheld=withheld, signer=signer, frozen=frozen
        )
    )


@app.command()
def publish(
    folder: arg.RunFolder,
    registry: Annotated[
        str | None, option("Push the images here. Default: save them.", "HOST/PATH")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the zip goes.")] = Path(
        "runs/published"
    ),
    include_documents: Annotated[
        bool,
        option("Also publish extracts from your own documents.", None, "--include-documents"),
    ] = False,
) -> None:
    """Audit a run, and zip it for a stranger to check and rerun."""
    from echo_orchestrator.cli import publishing

    publishing.publish(folder, registry, out, include_documents=include_documents)
