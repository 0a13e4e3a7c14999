"""The code guard's commands."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from echo_orchestrator.cli.arguments import option
from echo_orchestrator.cli.terminal import say

EXIT_CODES = {"OK": 0, "supported": 0, "ASK": 4, "unknown": 4}
"""Every other answer is 1."""

Root = Annotated[Path | None, option("The project. Default: the one that you are in.", "DIR")]
CheckName = Annotated[str, typer.Argument(metavar="CHECK", help="A check of the policy.")]

app = typer.Typer(
    name="guard",
    help="Guard a coding agent's commands and claims.",
    epilog="Exit codes: 0 OK or supported; 1 BLOCK, MODIFY or contradicted; 2 bad input; "
    "3 a check cannot start; 4 ASK or unknown.",
    no_args_is_help=True,
)


@app.command()
def init(
    agent: Annotated[Literal["claude-code", "codex", "cursor"], option("The coding agent.")],
    root: Root = None,
) -> None:
    """Write an agent's policy, hooks and MCP settings. It runs each check once."""
    from echo_orchestrator import host

    kit = Path(sys.executable).with_name("echo-exam")
    kit = Path(sys.argv[0]).absolute() if Path(sys.argv[0]).name == kit.name else kit
    raise typer.Exit(0 if host.set_up_guard(root, agent, kit, say) else 3)


@app.command(context_settings={"allow_interspersed_args": False})
def check(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="A shell command.")],
    root: Root = None,
) -> None:
    """Rule on a command, and never run it. Quote one that has shell syntax."""
    from echo_orchestrator import host

    ruling = host.check_action(root, shlex.join(command) if command[1:] else command[0])
    say(f"{ruling.decision}: {' '.join(ruling.reasons)}")
    if ruling.suggestion:
        say(f"Instead: {ruling.suggestion}")
    raise typer.Exit(EXIT_CODES.get(ruling.decision, 1))


@app.command()
def verify(
    check: CheckName,
    base: Annotated[str | None, option("A commit with the bug: verify a fix of it.", "REF")] = None,
    root: Root = None,
) -> None:
    """Run a check, and say if its tests pass. With --base, say if the change is a fix."""
    from echo_orchestrator import host

    output, verdict = host.verify_check(root, check, base)
    say(f"{output}{verdict.status}: {verdict.reason}")
    raise typer.Exit(EXIT_CODES.get(verdict.status, 1))


@app.command()
def retire(check: CheckName, root: Root = None) -> None:
    """Accept that failed tests are gone. It takes those that the last run left out."""
    from echo_orchestrator import host

    tests = host.retire_tests(root, check)
    say("\n".join(f"Retired {test}" for test in tests) or "Its last run left no failing test out.")


@app.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
def hook(arguments: Annotated[list[str] | None, typer.Argument(hidden=True)] = None) -> None:
    """Answer an agent's hook: its event as JSON on standard input."""
    from echo_orchestrator.cli import hook

    raise typer.Exit(hook(arguments or []))
