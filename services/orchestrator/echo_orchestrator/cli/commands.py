"""Every command's arguments."""

import contextlib
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from echo_orchestrator.options import Options

app = typer.Typer(
    help="Does the same model do better with ECHO than without it?",
    epilog="Exit codes: 0 finished; 1 audit failed, or not green under --check; 2 bad input; "
    "3 partial; 4 audit not confirmed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class Runtime(StrEnum):
    LOCAL = "local"
    COMPOSE = "compose"
    RAY = "ray"
    AUTO = "auto"


def _option(help_text: str, metavar: str | None = None, *names: str) -> object:
    return typer.Option(*names, help=help_text, metavar=metavar, show_default=False)


RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
Out = Annotated[Path | None, _option("The run's folder. Default: under runs/.", "DIR")]
Rows = Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines; - reads standard input.")]
Budget = Annotated[str | None, _option("The hard cap, and the order to spend.", "USD")]
Floor = Annotated[str | None, _option("The account's balance must stay above this.", "USD")]
Balance = Annotated[str | None, _option("The balance, where the key cannot read it.", "USD")]
MaxCalls = Annotated[int | None, _option("The cap for a model on a subscription.", "N")]
Concurrency = Annotated[int | None, _option("Calls at once, 1 to 256.", "N")]
Check = Annotated[bool, _option("Exit 1 unless the gate is green.", None, "--check")]
Evidence = Annotated[
    list[str] | None, _option("wikipedia, a corpus or a run. Repeatable.", "SOURCE")
]
Services = Annotated[list[str] | None, typer.Argument(help="Default: those of exam A.")]
Games = Annotated[Path | None, _option("A folder of ARC-AGI-3's games.", "DIR")]
Judge = Annotated[str | None, _option("A model that also grades the replies.", "SPEC")]
Policy = Annotated[
    str | None,
    _option("The verifier that decides: contains, supports or an installed one.", "NAME"),
]
Models = Annotated[list[str] | None, _option("Replaces the models. Repeatable.", "SPEC")]
Banks = Annotated[list[str] | None, _option("Only this bank. Repeatable.", "NAME")]
Arms = Annotated[list[str] | None, _option("Only this arm. Repeatable.", "NAME")]
Limit = Annotated[int | None, _option("Only the first N items of each bank.", "N")]
Data = Annotated[Path | None, _option("Benchmark files already on disk.", "DIR")]
Sample = Annotated[Path | None, _option("Row ids, in place of the draw.", "FILE")]
Questions = Annotated[Path | None, _option("Your own bank.", "PATH")]
Actions = Annotated[int | None, _option("The budget of actions for one game.", "N")]
Grader = Annotated[str | None, _option("The grader's rules.", "match|includes")]
Grades = Annotated[
    str | None,
    _option("The grader's rules, or the labels of recorded replies.", "match|includes|labels"),
]
Replies = Annotated[Path | None, _option("Replies that exist, in place of a model.", "FILE")]
Columns = Annotated[str | None, _option("Its columns: reply=answer,label=verdict", "ROLE=NAME,…")]


def _options(context: typer.Context) -> "Options":
    """A command's flags that are options of a run. Repeatable ones have plural names there."""
    from echo_orchestrator.options import SINGULAR, Options

    flags = {name: context.params.get(SINGULAR.get(name, name)) for name in Options.model_fields}
    return Options.from_flags(**flags)


@app.command()
def run(
    context: typer.Context,
    plan: Annotated[
        str,
        typer.Argument(help="A shipped plan, a TOML file, a frozen plan, or a run to sit again."),
    ],
    out: Out = None,
    model: Models = None,
    split: Annotated[str | None, _option("Default: exam.", "dev|exam")] = None,
    bank: Banks = None,
    arm: Arms = None,
    limit: Limit = None,
    data: Data = None,
    sample: Sample = None,
    questions: Questions = None,
    replies: Replies = None,
    columns: Columns = None,
    evidence: Evidence = None,
    policy: Policy = None,
    grader: Grades = None,
    judge: Judge = None,
    games: Games = None,
    actions: Actions = None,
    budget_usd: Budget = None,
    floor_usd: Floor = None,
    balance_usd: Balance = None,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = None,
    runtime: Annotated[
        Runtime, typer.Option(help="ray: see RAY_ADDRESS. auto: compose where Docker answers.")
    ] = Runtime.LOCAL,
    dry_run: Annotated[
        bool, _option("Check everything and forecast the cost. Spend nothing.", None, "--dry-run")
    ] = False,
    check: Check = False,
) -> None:
    """Run a plan, and write a sealed report."""
    if dry_run:
        from echo_orchestrator.cli.dry_run import dry_run as forecast

        raise typer.Exit(forecast(_options(context), runtime))
    from echo_orchestrator.runtimes.child import head_start

    with head_start() if runtime is Runtime.LOCAL else contextlib.nullcontext():
        from echo_orchestrator.cli import running

        raise typer.Exit(running.run(_options(context), out, runtime=runtime, check=check))


@app.command()
def freeze(
    context: typer.Context,
    plan: Annotated[str, typer.Argument(help="A shipped plan or a TOML file.")],
    out: Annotated[Path | None, _option("Default: PLAN.frozen.json.", "FILE")] = None,
    dev_run: Annotated[
        Path | None, _option("The run that it rests on. Default: the latest on dev.", "RUN")
    ] = None,
    model: Models = None,
    bank: Banks = None,
    arm: Arms = None,
    limit: Limit = None,
    data: Data = None,
    sample: Sample = None,
    questions: Questions = None,
    replies: Annotated[Path | None, typer.Option(hidden=True)] = None,  # to say why not
    columns: Annotated[str | None, typer.Option(hidden=True)] = None,
    evidence: Evidence = None,
    policy: Policy = None,
    grader: Grades = None,
    judge: Judge = None,
    games: Games = None,
    actions: Actions = None,
) -> None:
    """Sign a plan with its sample and the kit's source, and print a digest to post. No call."""
    from echo_orchestrator.cli import preregistering

    options = _options(context)
    preregistering.freeze(options, dev_run, out)


@app.command()
def resume(
    folder: RunFolder,
    retry_unknown: Annotated[
        bool, _option("Repeat calls that may already have been paid.", None, "--retry-unknown")
    ] = False,
    budget_usd: Budget = None,
    floor_usd: Floor = None,
    balance_usd: Balance = None,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = None,
    runtime: Annotated[Runtime | None, _option("Default: as the run began.")] = None,
    check: Check = False,
) -> None:
    """Carry on with a run. Nothing is paid twice, and failures are tried again."""
    from echo_orchestrator.cli import running
    from echo_orchestrator.options import Order

    order = Order.from_flags(
        budget_usd=budget_usd,
        floor_usd=floor_usd,
        balance_usd=balance_usd,
        max_calls=max_calls,
        concurrency=concurrency,
        retry_unknown=retry_unknown,
    )
    raise typer.Exit(running.resume(folder, order, runtime=runtime, check=check))


@app.command()
def rescore(
    folder: RunFolder,
    out: Out = None,
    policy: Policy = None,
    grader: Grades = None,
    check: Check = False,
) -> None:
    """Score a run's replies anew, by today's rules or another policy or grader, for 0 USD."""
    from echo_orchestrator.cli import running

    raise typer.Exit(running.rescore(folder, out, policy=policy, grader=grader, check=check))


@app.command()
def audit(
    path: Annotated[Path, typer.Argument(metavar="RUN|ZIP", help="A run, or a published zip.")],
    replay: Annotated[
        bool, _option("Also run each program and episode again.", None, "--replay")
    ] = False,
    games: Games = None,
    withheld: Annotated[Path | None, _option("A gated run's PRIVATE zip.", "FILE")] = None,
    signer: Annotated[str | None, _option("Fail unless this key sealed it.", "FINGERPRINT")] = None,
    frozen: Annotated[str | None, _option("Fail unless it kept to this plan.", "DIGEST")] = None,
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
    folder: RunFolder,
    registry: Annotated[
        str | None, _option("Push the images here. Default: save them.", "HOST/PATH")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the zip goes.")] = Path(
        "runs/published"
    ),
    include_documents: Annotated[
        bool, _option("Also publish extracts from your own documents.", None, "--include-documents")
    ] = False,
) -> None:
    """Audit a run, and write a zip with which a stranger can check it and run it again."""
    from echo_orchestrator.cli import publishing

    publishing.publish(folder, registry, out, include_documents=include_documents)


@app.command()
def export(
    folder: RunFolder,
    out: Annotated[Path, _option("A new .csv or .parquet file.", "FILE")],
) -> None:
    """Write a row for each question and arm of a run."""
    from echo_orchestrator.cli.terminal import say
    from echo_orchestrator.runs.export import write_table

    say(f"Wrote {write_table(folder, out):,} rows to {out}.")


@app.command()
def ask(
    question: str,
    model: Annotated[str | None, _option("Default: a tiny local model.", "SPEC")] = None,
    evidence: Annotated[
        list[str] | None, _option("wikipedia (the default) or a corpus. Repeatable.", "SOURCE")
    ] = None,
    policy: Policy = None,
    budget_usd: Budget = None,
) -> None:
    """Print a model's answer with the extract that holds it, or "I don't know" and why."""
    from echo_orchestrator.cli import asking
    from echo_orchestrator.options import Options

    flags = {"models": [model] if model else None, "evidence": evidence, "policy": policy}
    asking.ask(question, Options.from_flags(plan="ask", budget_usd=budget_usd, **flags))


@app.command()
def grade(file: Rows, grader: Grader = None) -> None:
    """Grade rows of {question, gold, answer, kind?, options?}."""
    from echo_orchestrator.cli import rowwise

    rowwise.grade(file, grader or "match")


@app.command()
def verify(file: Rows, policy: Policy = None) -> None:
    """Verify rows of {question, answer, extracts}, as a run would."""
    from echo_orchestrator.cli import rowwise

    raise typer.Exit(rowwise.verify(file, policy))


@app.command()
def search(file: Rows, evidence: Evidence = None) -> None:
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
    """Download ARC-AGI-3's public games through its SDK, with ARC_API_KEY. None is run."""
    from echo_orchestrator.cli.terminal import say
    from echo_orchestrator.exams.arc3.catalogue import download_dir
    from echo_orchestrator.exams.arc3.download import download

    folder = folder or download_dir()
    say(f"These games are in {folder}: {', '.join(download(folder))}.")


@app.command()
def images(
    node: Annotated[
        bool, _option("Build the image for Ray's nodes instead.", None, "--node")
    ] = False,
) -> None:
    """Build the services' images, unless they are up to date."""
    from echo_orchestrator.cli import containers

    containers.images(node=node)


@app.command()
def up(
    services: Services = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="For one service.")] = None,
) -> None:
    """Start services in Compose with ports on loopback, for debugging."""
    from echo_orchestrator.cli import containers

    containers.up(services or [], port)


@app.command()
def logs(
    services: Services = None,
    follow: Annotated[bool, _option("Keep printing.", None, "--follow")] = False,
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
def doctor() -> None:
    """Say what this machine has, and what a run would still need. It calls nothing outside."""
    from echo_orchestrator.cli import doctor

    doctor.examine()
