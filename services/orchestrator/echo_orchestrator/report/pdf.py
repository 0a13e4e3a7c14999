"""A chart as a PDF with TrueType fonts. Draw and render it inside `charts.printed()`."""

import io
import warnings
from collections.abc import Iterator
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon, Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from echo_core.errors import InputError
from echo_orchestrator.report import charts

FOOTER_PT = 8.5
SIDES = {"start": "left", "middle": "center", "end": "right"}


def is_still(chart: Figure | bytes) -> bool:
    """Of the SVGs, only a `Canvas`'s can be printed, and not a film."""
    return not isinstance(chart, bytes) or not (b"<g" in chart or b"<path" in chart)


def render(chart: Figure | bytes, footer: str) -> tuple[bytes, float]:
    """With its height in inches. Raises rather than clip a text, or print one over another."""
    file = io.BytesIO()
    with charts.style(), matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # `_check` says it better
        figure = _from_svg(chart) if isinstance(chart, bytes) else chart
        _add_footer(figure, footer)
        FigureCanvasPdf(figure)
        figure.set_dpi(72)
        figure.draw_without_rendering()
        _check(figure)
        figure.savefig(file, format="pdf", metadata={"CreationDate": None, "Creator": None})
    return file.getvalue(), figure.get_figheight()


def _add_footer(figure: Figure, footer: str) -> None:
    size_pt = FOOTER_PT * charts.sheet().zoom
    (width_in, height_in), more_in = figure.get_size_inches(), 2 * size_pt / 72
    figure.set_size_inches(width_in, height_in + more_in)
    share = more_in / (height_in + more_in)
    if figure.axes:
        figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    figure.text(0.99, share / 2, footer, size=size_pt, style="italic", ha="right", va="center")


def _from_svg(svg: bytes) -> Figure:
    """What a `Canvas` drew, held to the figure's top so that a footer can follow."""
    root, sheet = ElementTree.fromstring(svg), charts.sheet()
    figure = Figure(figsize=sheet.size(float(root.attrib["viewBox"].split()[3]) / 72))
    top = ScaledTranslation(0, 1, figure.transFigure)  # type: ignore[arg-type]
    place = Affine2D().scale(sheet.zoom / 72, -sheet.zoom / 72) + figure.dpi_scale_trans + top
    for order, element in enumerate(root):
        artist = _artist(element, sheet.zoom)
        artist.set(transform=place, zorder=order)
        figure.add_artist(artist)
    return figure


def _artist(element: ElementTree.Element, zoom: float) -> Artist:
    tag, get = element.tag.rpartition("}")[2], element.attrib.get

    def number(name: str) -> float:
        return float(get(name, 0))

    x, y, thickness = number("x"), number("y"), zoom * number("stroke-width")
    if tag == "rect":
        return Rectangle((x, y), number("width"), number("height"), fc=get("fill"), lw=0)
    if tag == "line":
        xs, ys = ([number(f"{axis}1"), number(f"{axis}2")] for axis in "xy")
        return Line2D(xs, ys, color=get("stroke"), linewidth=thickness)
    if tag == "text":
        size, turned = number("font-size"), bool(get("transform"))
        x, y = (x + 0.35 * size, y - 0.35 * size) if turned else (x, y)
        text = Text(x, y, element.text or "", color=get("fill"), rotation_mode="anchor")
        text.set(size=zoom * size, rotation=90 * turned, ha=SIDES[get("text-anchor", "start")])
        text.set(weight=get("font-weight", "normal"), style=get("font-style", "normal"))
        return text
    points = [tuple(map(float, point.split(","))) for point in get("points", "").split()]
    shape = Polygon(points, closed=tag == "polygon", fc=get("fill"), ec=get("stroke", "none"))
    shape.set(linewidth=thickness, alpha=number("fill-opacity") or None)
    return shape


def _check(figure: Figure) -> None:
    boxes: list[tuple[str, Bbox]] = []
    for text in _shown(figure):
        said, glyphs = text.get_text(), get_font(findfont(text.get_fontproperties())).get_charmap()
        if any(ord(letter) not in glyphs for letter in said.replace("\n", "")):
            raise InputError(
                f"The chart's font cannot print {said!r}. Give the model another name with "
                "--label NAME=SHORT, or use the run's SVG under charts/."
            )
        boxes.append((said, text.get_window_extent().padded(-0.5)))
    page = figure.bbox
    faults = [
        *(f"{a!r} would be cut" for a, box in boxes if page.count_contains(box.corners()) < 4),
        *(
            f"{a!r} would overlap {b!r}"
            for (a, x), (b, y) in combinations(boxes, 2)
            if x.overlaps(y)
        ),
    ]
    if faults:
        raise InputError(
            f"At this width, {faults[0]}. Give a larger --width, or shorter names with "
            "--label NAME=SHORT."
        )


def _shown(figure: Figure) -> Iterator[Text]:
    """An axis also keeps labels for ticks that it does not draw."""
    hidden = set[Artist]()
    for axes in figure.axes:
        hidden.update(() if axes.get_visible() else axes.findobj(Text))
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            places = axis.get_majorticklocs()
            for n, tick in enumerate(axis.majorTicks):
                if n >= len(places) or not low - 1e-9 <= places[n] <= high + 1e-9:
                    hidden.update((tick.label1, tick.label2))
    texts = dict.fromkeys(figure.findobj(Text))
    return (one for one in texts if one.get_visible() and one.get_text() and one not in hidden)
