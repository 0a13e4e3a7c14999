"""What every exam's charts share: one style, and SVG that is the same on each build."""

import io
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from echo_orchestrator.report.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, "#cc79a7", "#56b4e9", "#000000")
INK, GREY, WHITE = "#1c2430", "#d5dae1", "#ffffff"
WIDTH_IN = 10.0
TEXT_PT = 9.5
FONTS = ("DejaVu Sans", "Verdana")

STYLE: dict[str, Any] = {
    "font.size": TEXT_PT,
    "font.sans-serif": FONTS,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # a fixed place spares a measuring pass over every tick
    "grid.color": "#e9ecf0",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "echo",
}


@dataclass(frozen=True)
class Sheet:
    """What charts are drawn for: a report's page, or a column of a paper."""

    width_in: float = WIDTH_IN
    printed: bool = False

    @property
    def zoom(self) -> float:
        """Text shrinks with the width, down to 7 points. From there on, panels are rearranged."""
        return max(self.width_in / WIDTH_IN, 0.75)

    @property
    def room_in(self) -> float:
        """The width, as a chart at its full size sees it."""
        return self.width_in / self.zoom

    @property
    def narrow(self) -> bool:
        return self.room_in < 7

    def size(self, height_in: float) -> tuple[float, float]:
        return self.width_in, height_in * self.zoom


_SHEET = ContextVar[Sheet]("sheet")


def sheet() -> Sheet:
    return _SHEET.get(Sheet())


@contextmanager
def printed(width_in: float) -> Iterator[None]:
    """Charts that are drawn inside this are laid out for that width."""
    token = _SHEET.set(Sheet(width_in, printed=True))
    try:
        yield
    finally:
        _SHEET.reset(token)


def style() -> AbstractContextManager[None]:
    """Build figures inside this. It also sets aside the user's own matplotlib settings."""
    import matplotlib.style

    return matplotlib.style.context(["default", STYLE, {"font.size": TEXT_PT * sheet().zoom}])


def label(text: str, limit: int = 44) -> str:
    """A name fit for a chart. A long one loses its middle, since names differ at either end."""
    text, half = one_line(text), (limit - 1) // 2
    return text if len(text) <= limit else f"{text[:half]}…{text[-half:]}"


def to_svg(figure: "Figure | bytes") -> bytes:
    if isinstance(figure, bytes):
        return figure
    file = io.BytesIO()
    with style(), warnings.catch_warnings():
        # Text stays text in the SVG, so the reader's fonts draw what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        _settle(figure)
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def _settle(figure: "Figure") -> None:
    """The layout's last bits vary, and reach the SVG's ids. An audit compares bytes."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine("none")
        for axes in figure.axes:
            # The nudge keeps a round value off a tie, where those bits would decide.
            left, bottom, width, height = (round(x + 1e-9, 4) for x in axes.get_position().bounds)
            axes.set_position((left, bottom, width, height))
