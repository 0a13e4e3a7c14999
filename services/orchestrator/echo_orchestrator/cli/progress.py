"""Stays with a sitting: its progress, and Ctrl-C."""

import asyncio
import signal
import sys
import time

from echo_core.errors import Unavailable
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runtimes.placing import Attended

LOG_EVERY_S = 10
SHORT_S = 5
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


async def attend(sitting: Attended) -> None:
    """The first Ctrl-C lets calls in flight finish. The second gives them up."""
    task = asyncio.create_task(sitting.sit())
    display = asyncio.create_task(watch(sitting.progress))
    loop = asyncio.get_running_loop()

    def interrupt() -> None:
        loop.add_signal_handler(signal.SIGINT, task.cancel)
        if sitting.interrupt():
            say("Letting the calls in flight finish. Ctrl-C again gives them up.", error=True)
        else:
            task.cancel()

    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            loop.add_signal_handler(number, interrupt)
    try:
        await task
    except asyncio.CancelledError:
        raise Unavailable("The run was interrupted.") from None
    finally:
        display.cancel()


async def watch(progress: Progress) -> None:
    """Runs until it is cancelled: a bar in a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        await _bar(progress)
    step, paused, shown_at = "", False, 0.0
    while True:
        since_s, waits = time.monotonic() - shown_at, bool(progress.waiting())
        news = progress.step != step or (waits and not paused) or since_s > LOG_EVERY_S
        if progress.total and news:
            step, paused, shown_at = progress.step, waits, time.monotonic()
            say(f"{progress.step}: {_figures(progress)}", error=True)
        await asyncio.sleep(0.1)


async def watch_if_long(progress: Progress) -> None:
    await asyncio.sleep(SHORT_S)
    await watch(progress)


async def _bar(progress: Progress) -> None:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[figures]}", markup=False),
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


def _figures(progress: Progress) -> str:
    figures = f"{progress.done}/{progress.total} items, {progress.cost_usd():.4f} USD spent"
    # The step already names a model that is waited for.
    waiting = progress.waiting().replace(f" for {progress.step} (", " (")
    return f"{figures}, {waiting}" if waiting else figures
