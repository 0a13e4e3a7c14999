"""The commands that need no run."""

from pathlib import Path
from typing import Annotated

import typer

from echo_orchestrator.cli import arguments as arg
from echo_orchestrator.cli.arguments import option

app = typer.Typer()


@app.command()
def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="The question, in quotes.")],
    model: Annotated[
        str | None, option("Who answers. Default: a tiny local model.", "SPEC")
    ] = None,
    evidence: Annotated[
        list[str] | None, option("wikipedia (the default) or a corpus. Repeatable.", "SOURCE")
    ] = None,
    policy: arg.Policy = None,
    threshold: arg.Threshold = None,
    calibration: arg.Calibration = None,
    budget_usd: arg.Budget = None,
    price: arg.Prices = None,
) -> None:
    """Ask a model, and print only what ECHO checked. That has its source, or is "I don't know"."""
    from echo_orchestrator.cli import asking

    asking.ask(question, arg.options_of(context, plan="ask", models=[model] if model else None))


@app.command()
def grade(file: arg.Rows, grader: arg.Grader = None) -> None:
    """Grade rows of {question, gold, answer, kind?, options?}."""
    from echo_orchestrator.cli import rowwise

    rowwise.grade(file, grader or "match")


@app.command()
def verify(
    context: typer.Context,
    file: arg.Rows,
    policy: arg.Policy = None,
    threshold: arg.Threshold = None,
    calibration: arg.Calibration = None,
) -> None:
    """Verify rows of {question, answer, extracts}, as a run would."""
    from echo_orchestrator.cli import rowwise

    raise typer.Exit(rowwise.verify(file, arg.options_of(context, plan="verify")))


@app.command()
def search(file: arg.Rows, evidence: arg.Evidence = None) -> None:
    """Print the extracts that are found for rows of {question}."""
    from echo_orchestrator.cli import rowwise

    rowwise.search(file, evidence or ["wikipedia"])


@app.command()
def serve(
    service: Annotated[str, typer.Argument(help="Such as orchestrator or llm-relay.")],
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Its port. 0 picks a free one.")
    ] = None,
) -> None:
    """Run one service alone on loopback. ECHO_TOKEN sets its token."""
    from echo_orchestrator.cli import serving

    serving.serve(service, port)


@app.command()
def mcp(
    root: Annotated[Path, typer.Option(metavar="DIR", help="The project to guard.")] = Path(),
) -> None:
    """Serve the code guard to a coding agent. It speaks MCP on standard input and output."""
    from echo_orchestrator import host

    host.serve_guard(root)


@app.command()
def games(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where they go. Default: in the cache.")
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
    """Fetch the models of `reads` now, and print their folder."""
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
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Another port, for one service.")
    ] = None,
) -> None:
    """Start services in Compose, for debugging. Their ports are on loopback."""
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
def plans(name: Annotated[str | None, typer.Argument(help="The plan to print.")] = None) -> None:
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
