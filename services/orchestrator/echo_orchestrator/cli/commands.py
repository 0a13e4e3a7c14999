"""Every command's arguments."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from echo_orchestrator.cli import arguments as arg
from echo_orchestrator.cli.arguments import option

app = typer.Typer(
    help="Does the same model do better with ECHO than without it?",
    epilog="Exit codes: 0 finished; 1 audit failed, or not green under --check; 2 bad input; "
    "3 partial; 4 audit not confirmed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.command()
def run(
    context: typer.Context,
    plan: Annotated[
        str,
        typer.Argument(help="A shipped plan, a TOML file, a frozen plan, or a run to sit again."),
    ],
    out: arg.Out = None,
    model: arg.Models = None,
    split: Annotated[str | None, option("Default: exam.", "dev|exam")] = None,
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
        arg.Runtime, typer.Option(help="ray: see RAY_ADDRESS. auto: compose where Docker answers.")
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
    from echo_orchestrator.runtimes.child import head_start

    with head_start() if runtime is arg.Runtime.LOCAL else contextlib.nullcontext():
        from echo_orchestrator.cli import running

        raise typer.Exit(running.run(arg.options_of(context), out, runtime=runtime, check=check))


@app.command()
def freeze(
    context: typer.Context,
    plan: Annotated[str, typer.Argument(help="A shipped plan or a TOML file.")],
    out: Annotated[Path | None, option("Default: PLAN.frozen.json.", "FILE")] = None,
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
    """Sign a plan with its sample and the kit's source, and print a digest to post. No call."""
    from echo_orchestrator.cli import preregistering

    options = arg.options_of(context)
    preregistering.freeze(options, dev_run, out)


@app.command()
def resume(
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
    runtime: Annotated[arg.Runtime | None, option("Default: as the run began.")] = None,
    check: arg.Check = False,
) -> None:
    """Carry on with a run. Nothing is paid twice, and failures are tried again."""
    from echo_orchestrator.cli import running
    from echo_orchestrator.options import Order

    order = Order.from_flags(
        budget_usd=budget_usd,
        floor_usd=floor_usd,
        balance_usd=balance_usd,
        prices=price,
        max_calls=max_calls,
        concurrency=concurrency,
        retry_unknown=retry_unknown,
    )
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
def calibrate(
    folder: arg.RunFolder,
    max_wrong: Annotated[str, option("The share of accepted answers that may be wrong.", "SHARE")],
    out: Annotated[Path, option("A new file, for --calibration.", "FILE")],
    confidence: Annotated[str, option("Default: 0.95.", "SHARE")] = "0.95",
    verifier: Annotated[str | None, option("Default: the run's scored one.", "NAME")] = None,
    model: arg.OnlyModels = None,
    bank: arg.Banks = None,
    fitted_on: arg.FittedOn = None,
) -> None:
    """Find a threshold at which at most a given share of accepted answers is wrong."""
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
    by: Annotated[arg.By | None, option("Default: verifier for one run, else run.")] = None,
    verifier: Annotated[
        list[str] | None, option("Repeatable. Differences are from the first.", "NAME")
    ] = None,
    coverage: Annotated[
        list[str] | None, option("Repeatable. Default: 0.25, 0.5 and 0.75.", "SHARE")
    ] = None,
    model: arg.OnlyModels = None,
    bank: arg.Banks = None,
    fitted_on: arg.FittedOn = None,
    out: Annotated[Path | None, option("Also write a .md, .tex or .json file.", "FILE")] = None,
) -> None:
    """Set verifiers, models or runs side by side, on their common questions."""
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
    """Check a run's seal and receipts, and derive all its files again, offline."""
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
    """Audit a run, and write a zip with which a stranger can check it and run it again."""
    from echo_orchestrator.cli import publishing

    publishing.publish(folder, registry, out, include_documents=include_documents)


@app.command()
def export(
    folder: arg.RunFolder,
    out: Annotated[Path, option("A new .csv, .parquet, .jsonl, .tex, .md or .pdf.", "FILE")],
    table: Annotated[str | None, option("Only this table, in .tex or .md.", "NAME")] = None,
    chart: Annotated[str | None, option("The chart of a .pdf. Default: the first.", "NAME")] = None,
    width: Annotated[str | None, option("Of a .pdf: 3.25in, 8cm. Default: 6.5in.", "SIZE")] = None,
    label: Annotated[
        list[str] | None, option("A short name for a model. Repeatable.", "NAME=SHORT")
    ] = None,
) -> None:
    """Write a run's rows, its tables as LaTeX or Markdown, or a chart as PDF."""
    from echo_orchestrator.cli.terminal import say
    from echo_orchestrator.runs.export import write

    what = write(folder, out, table=table, chart=chart, width=width, labels=label or ())
    say(f"Wrote {what} to {out}.")


@app.command()
def ask(
    question: str,
    model: Annotated[str | None, option("Default: a tiny local model.", "SPEC")] = None,
    evidence: Annotated[
        list[str] | None, option("wikipedia (the default) or a corpus. Repeatable.", "SOURCE")
    ] = None,
    policy: arg.Policy = None,
    threshold: arg.Threshold = None,
    calibration: arg.Calibration = None,
    budget_usd: arg.Budget = None,
    price: arg.Prices = None,
) -> None:
    """Print what ECHO checked of a model's answer and its source, or "I don't know" and why."""
    from echo_orchestrator.cli import asking
    from echo_orchestrator.options import Options

    flags = {"models": [model] if model else None, "evidence": evidence, "policy": policy}
    scale = {"threshold": threshold, "calibration": calibration}
    options = Options.from_flags(plan="ask", budget_usd=budget_usd, prices=price, **flags, **scale)
    asking.ask(question, options)


@app.command()
def grade(file: arg.Rows, grader: arg.Grader = None) -> None:
    """Grade rows of {question, gold, answer, kind?, options?}."""
    from echo_orchestrator.cli import rowwise

    rowwise.grade(file, grader or "match")


@app.command()
def verify(
    file: arg.Rows,
    policy: arg.Policy = None,
    threshold: arg.Threshold = None,
    calibration: arg.Calibration = None,
) -> None:
    """Verify rows of {question, answer, extracts}, as a run would."""
    from echo_orchestrator.cli import rowwise

    raise typer.Exit(rowwise.verify(file, policy, threshold, calibration))


@app.command()
def search(file: arg.Rows, evidence: arg.Evidence = None) -> None:
    """Print the extracts that a model would be shown for rows of {question}."""
    from echo_orchestrator.cli import rowwise

    rowwise.search(file, evidence or ["wikipedia"])


@app.command()
def serve(
    service: Annotated[str, typer.Argument(help="Such as orchestrator or llm-relay.")],
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="0 picks a free one.")] = None,
) -> None:
    """Run one service alone on loopback. ECHO_TOKEN sets its token."""
    from echo_orchestrator.cli import serving

    serving.serve(service, port)


@app.command()
def mcp(
    root: Annotated[Path, typer.Option(metavar="DIR", help="The project to guard.")] = Path(),
) -> None:
    """Serve the code guard to a coding agent, over MCP on standard input and output."""
    from echo_orchestrator import host

    host.serve_guard(root)


@app.command()
def games(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Default: in the cache.")
    ] = None,
) -> None:
    """Download ARC-AGI-3's public games through its SDK. No key is needed. None is run."""
    from echo_orchestrator.cli.terminal import say
    from echo_orchestrator.exams.arc3.catalogue import download_dir
    from echo_orchestrator.exams.arc3.download import download

    folder = folder or download_dir()
    say(f"These games are in {folder}: {', '.join(download(folder))}.")


@app.command()
def weights() -> None:
    """Fetch the models of the verifier `reads` now, and print their folder."""
    from echo_orchestrator import host

    print(host.prepare_readers())


@app.command()
def images(
    node: Annotated[
        bool, option("Build the image for Ray's nodes instead.", None, "--node")
    ] = False,
) -> None:
    """Build the services' images, unless they are up to date."""
    from echo_orchestrator.cli import containers

    containers.images(node=node)


@app.command()
def up(
    services: arg.Services = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="For one service.")] = None,
) -> None:
    """Start services in Compose with ports on loopback, for debugging."""
    from echo_orchestrator.cli import containers

    containers.up(services or [], port)


@app.command()
def logs(
    services: arg.Services = None,
    follow: Annotated[bool, option("Keep printing.", None, "--follow")] = False,
) -> None:
    """Print the logs of what `up` started."""
    from echo_orchestrator.cli import containers

    containers.logs(services or [], follow=follow)


@app.command()
def down() -> None:
    """Remove what `up` started."""
    from echo_orchestrator.cli import containers

    containers.down()


@app.command()
def plans(name: Annotated[str | None, typer.Argument()] = None) -> None:
    """List the shipped plans, or print one to start from."""
    from echo_orchestrator.inputs.plan_files import plan_path, read_plan, shipped_names

    if name:
        print(plan_path(name).read_text("utf-8"), end="")
        return
    for shipped in shipped_names():
        print(f"{shipped:24}{read_plan(shipped).plan.title}")


@app.command()
def doctor(
    live: Annotated[
        bool, option("Also try each configured service once, for under a cent.", None, "--live")
    ] = False,
    plan: Annotated[
        str | None, option("Whose models --live tries. Default: exam-a.", "PLAN", "--plan")
    ] = None,
    model: arg.Models = None,
    price: arg.Prices = None,
) -> None:
    """Say what this machine has, and what a run would still need. Only --live calls outside."""
    from echo_orchestrator.cli import doctor

    if not live and (plan or model or price):
        raise typer.BadParameter("--plan, --model and --price are for --live. Add that.")
    doctor.examine()
    if live:
        from echo_orchestrator.cli.doctor_live import try_services
        from echo_orchestrator.options import Options

        options = Options.from_flags(plan=plan or "exam-a", models=model, prices=price)
        raise typer.Exit(try_services(options, chosen=bool(plan or model)))
