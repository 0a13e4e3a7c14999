"""Plain lines, and a report."""

import errno
import io
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console

    from echo_orchestrator.report.stored import Report
    from echo_orchestrator.report.view import Table, View

WIDTH = 80


class _Unheeded(io.FileIO):
    lossy = False

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if not (self.lossy or error.errno in (errno.EPIPE, errno.EIO)):
                self.lossy = True  # or the exit would fail on the same bytes
                raise
            return len(data)


def outliving(stream: TextIO | None, *, lossy: bool) -> TextIO:
    """The same stream, but a reader that leaves (`| head`) stops no work. Nor, if `lossy`, does a
    log that cannot be written."""
    raw = _Unheeded(stream.fileno(), "w", closefd=False) if stream else _Unheeded(os.devnull, "w")
    raw.lossy = lossy
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(
        io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True
    )


def say(text: str, *, error: bool = False) -> None:
    """Messages quote providers and files, whose control characters must not reach a terminal."""
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)
    print(printable, file=sys.stderr if error else sys.stdout, flush=True)


def tell(prose: str) -> None:
    """A terminal gets it broken between words. A log keeps the line whole, for a search."""
    broken = textwrap.fill(prose, _width(), break_long_words=False, break_on_hyphens=False)
    say(broken if sys.stdout.isatty() else prose)


def show_tables(tables: Iterable["Table"]) -> None:
    from echo_orchestrator.report.terminal import print_table

    for table in tables:
        print_table(_console(), table)


def show(report: "Report", view: "View") -> None:
    from echo_orchestrator.report.terminal import print_report

    print_report(_console(), report, view)


def _console() -> "Console":
    from rich.console import Console

    return Console(width=_width())


def _width() -> int:
    return min(shutil.get_terminal_size().columns, WIDTH) if sys.stdout.isatty() else WIDTH
