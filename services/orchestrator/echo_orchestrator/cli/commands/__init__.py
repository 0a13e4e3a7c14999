"""Every command's arguments."""

import typer

from echo_orchestrator.cli.commands import guard, results, runs, tools

app = typer.Typer(
    help="Does the same model do better with ECHO than without it?",
    epilog="Exit codes: 0 finished; 1 audit failed, or not green under --check; 2 bad input; "
    "3 partial; 4 audit not confirmed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (runs, results, tools, guard):
    app.add_typer(group.app)
