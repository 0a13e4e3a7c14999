"""Plain lines, and a report."""

import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from echo_orchestrator.report.stored import Report
    from echo_orchestrator.report.view import View

LOG_WIDTH = 120


def say(text: str, *, error: bool = False) -> None:
    """Messages quote providers and files, whose control characters must not reach a terminal."""
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)
    print(printable, file=sys.stderr if error else sys.stdout, flush=True)


def show(report: "Report", view: "View") -> None:
    from rich.console import Console

    from echo_orchestrator.report.render import print_report

    print_report(Console(width=None if sys.stdout.isatty() else LOG_WIDTH), report, view)
