"""Plain lines, a report, and the live display of progress."""

import asyncio
import re
import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from echo_orchestrator.engine import Progress
    from echo_orchestrator.report.stored import Report
    from echo_orchestrator.report.view import View

LOG_EVERY_S = 10
LOG_WIDTH = 120


def say(text: str, *, error: bool = False) -> None:
    """Messages quote providers and files, whose control characters must not reach a terminal."""
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)
    print(printable, file=sys.stderr if error else sys.stdout, flush=True)


def show(report: "Report", view: "View") -> None:
    from rich.console import Console

    from echo_orchestrator.report.render import print_report

    print_report(Console(width=None if sys.stdout.isatty() else LOG_WIDTH), report, view)


async def watch(progress: "Progress") -> None:
    """Runs until it is cancelled: a bar in a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        await _bar(progress)
    shown, shown_at = "", 0.0
    while True:
        if progress.total and (progress.step != shown or time.monotonic() - shown_at > LOG_EVERY_S):
            shown, shown_at = progress.step, time.monotonic()
            say(f"{progress.step}: {_figures(progress)}", error=True)
        await asyncio.sleep(0.1)


async def _bar(progress: "Progress") -> None:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[figures]}"),
        rich.TimeElapsedColumn(),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(progress.step, total=None, figures="")
        while True:
            bar.update(
                task,
                description=progress.step,
                total=progress.total or None,
                completed=progress.done,
                figures=_figures(progress),
            )
            await asyncio.sleep(0.2)


def _figures(progress: "Progress") -> str:
    return f"{progress.done}/{progress.total} items, {progress.cost_usd():.4f} USD spent"
