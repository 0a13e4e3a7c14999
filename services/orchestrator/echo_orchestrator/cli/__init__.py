"""The `echo-exam` command. Each group's module is loaded when it is called, to keep help quick."""

import contextlib
import gc
import io
import sys

from echo_core import interpreter
from echo_core.errors import EchoError, InputError
from echo_orchestrator.cli.terminal import outliving, say

FILTERS = {"grade", "verify", "search", "mcp"}
"""Their output is all that they make, so they end when nobody reads it."""
ONCE = ("--replies", "--questions", "--columns", "--labels", "--sample", "--fitted-on")
NOT_LOCAL = {"--help", "--dry-run", "auto", "compose", "ray"}


def hook(arguments: list[str]) -> int:
    """An agent waits for this before each command, so it goes around typer and `host`."""
    sys.dont_write_bytecode = False  # compiling the guard each time takes longer than its ruling
    from echo_firewall.guard.agents.hook import main

    return main(arguments)


def main() -> None:
    if sys.argv[1:3] == ["guard", "hook"]:
        sys.exit(hook(sys.argv[3:]))
    interpreter.tune()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if FILTERS.isdisjoint(sys.argv[1:2]):
        sys.stdout = outliving(sys.stdout, lossy=sys.argv[1:2] in (["run"], ["resume"]))
        sys.stderr = outliving(sys.stderr, lossy=True)
    try:
        _refuse_repeats(sys.argv[1:])
        with _head_start(sys.argv[1:]):
            from echo_orchestrator.cli.commands import app

            app(prog_name="echo-exam")
    except EchoError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. Mend that, and try again.", EchoError.exit_code)
    finally:
        gc.freeze()  # spares the exit a last walk over every object


def _refuse_repeats(arguments: list[str]) -> None:
    """The parser would keep the last, and the exam would go without the other file."""
    flags = [argument.partition("=")[0] for argument in arguments]
    for flag in ONCE:
        if flags.count(flag) > 1 and arguments[0] != "guard":
            raise InputError(f"{flag} is given twice, and takes one value. Join the two into one.")


def _head_start(arguments: list[str]) -> contextlib.AbstractContextManager[None]:
    """A guess, made before the arguments are parsed. A wrong one only wastes a process."""
    if arguments[:1] != ["run"] or not NOT_LOCAL.isdisjoint(arguments):
        return contextlib.nullcontext()
    from echo_orchestrator.runtimes.child import head_start

    return head_start()


def _fail(message: str, exit_code: int) -> None:
    say(f"Error: {message}", error=True)
    sys.exit(exit_code)
