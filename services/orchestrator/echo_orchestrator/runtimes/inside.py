"""A sitting as the orchestrator's container runs it: a line of JSON out for each change."""

import asyncio
import signal
import sys
from pathlib import Path

from echo_core.errors import EchoError, Unavailable
from echo_core.messages import Message, Usd
from echo_core.probe import CONTAINER_PORT
from echo_orchestrator.options import Order
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runtimes import local

RUN_FOLDER = Path("/work/runs")
EVERY_S = 0.2


class Update(Message):
    step: str
    done: int
    total: int
    cost_usd: Usd
    waiting: str
    told: str | None = None
    ended: bool = False
    error: str | None = None
    error_type: str = EchoError.__name__

    def show_in(self, progress: Progress) -> None:
        progress.step, progress.done, progress.total = self.step, self.done, self.total
        progress.cost_usd = lambda: self.cost_usd
        progress.waiting = lambda: self.waiting
        if self.told:
            progress.tell(self.told)


def _update(progress: Progress, told: str | None = None) -> Update:
    return Update(
        step=progress.step,
        done=progress.done,
        total=progress.total,
        cost_usd=progress.cost_usd(),
        waiting=progress.waiting(),
        told=told,
    )


async def _answer_health_check(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    await reader.read(1024)
    writer.write(b"HTTP/1.0 200 OK\r\n\r\n")
    writer.close()


async def _sit(order: Order) -> None:
    with local.sitting_for(Run.open(RUN_FOLDER), order) as sitting:
        sitting.progress.tell = lambda line: print(
            _update(sitting.progress, line).model_dump_json()
        )
        task = asyncio.create_task(sitting.sit())
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, lambda: sitting.interrupt() or task.cancel())
        shown = None
        async with await asyncio.start_server(_answer_health_check, "127.0.0.1", CONTAINER_PORT):
            while not task.done():
                if shown != (shown := _update(sitting.progress)):
                    print(shown.model_dump_json())
                await asyncio.wait([task], timeout=EVERY_S)
    error = Unavailable("The run was interrupted.") if task.cancelled() else task.exception()
    if isinstance(error, OSError):
        error = Unavailable(f"{error.strerror}.")
    if error and not isinstance(error, EchoError):
        raise error
    end = {"ended": True, "error": error and str(error), "error_type": type(error).__name__}
    print(_update(sitting.progress).model_copy(update=end).model_dump_json())


if __name__ == "__main__":
    asyncio.run(_sit(Order.model_validate_json(sys.argv[1])))
