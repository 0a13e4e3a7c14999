"""Tables to paste into a paper, as LaTeX or Markdown. Whatever their text holds stays text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from string import ascii_letters

from anyascii import anyascii

from echo_orchestrator.report.render import as_markdown, grouped
from echo_orchestrator.report.text import one_line
from echo_orchestrator.report.view import Table

PAGE_ROWS = 32
"""A float cannot break across pages, so a longer table goes on in another."""
HEADING_CHARS = 11
NEEDS = "% Needs \\usepackage{booktabs,graphicx}.\n"
SCRIPTS = (
    "% \\echotext{text}{in ASCII} prints the second. Where the font has the first, put\n"
    "% \\newcommand{\\echotext}[2]{#1} in the preamble.\n"
    "\\providecommand{\\echotext}[2]{#2}\n"
)
_COMMANDS = (
    "\\textbackslash ^textasciicircum ~textasciitilde `textasciigrave <textless >textgreater "
    "|textbar …textellipsis ·textperiodcentered “textquotedblleft ”textquotedblright "
    "‘textquoteleft ’textquoteright –textendash —textemdash ßss æae ÆAE øo ØO łl ŁL œoe ŒOE ıi"
)
_MATHS = "→rightarrow ×times ±pm ≤leq ≥geq ≈approx αalpha ΔDelta"
"""In these two, each sign is followed by its command."""
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a row's end, they would be its options
    **{word[0]: f"\\{word[1:]}{{}}" for word in _COMMANDS.split()},
    **{word[0]: f"$\\{word[1:]}$" for word in _MATHS.split()},
    "−": "$-$",
    '"': "\\texttt{\\char34}",
}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))


def markdown(tables: Sequence[Table]) -> str:
    return "\n".join("".join(f"{line}\n" for line in _as_markdown(table)) for table in tables)


def _as_markdown(table: Table) -> Iterator[str]:
    header, *rows = (
        f"| {' | '.join(map(as_markdown, row))} |" for row in (table.columns, *table.rows)
    )
    sides = ("---" if n < table.labels else "---:" for n in range(len(table.columns)))
    yield from (f"### {as_markdown(table.title)}", "", header, f"|{'|'.join(sides)}|", *rows)
    if note := _note(table):
        yield from ("", as_markdown(note))


def _note(table: Table) -> str:
    return " ".join(
        (*(f"{term}: {meaning}." for term, meaning in table.legend), table.note)
    ).strip()


def latex(tables: Sequence[Table]) -> str:
    """Floats for pdfLaTeX, XeLaTeX or LuaLaTeX. One that is wider than the line is scaled to it."""
    parts = (
        table.model_copy(
            update={
                "rows": table.rows[start : start + PAGE_ROWS],
                "title": table.title + " (continued)" * bool(start),
            }
        )
        for table in tables
        for start in range(0, len(table.rows) or 1, PAGE_ROWS)
    )
    body = "".join(f"{line}\n" for part in parts for line in _as_float(part))
    return NEEDS + SCRIPTS * ("\\echotext" in body) + body


BY_SUFFIX = {".tex": latex, ".md": markdown}


def _as_float(table: Table) -> Iterator[str]:
    def row(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    sides = "".join("l" if n < table.labels else "r" for n in range(len(table.columns)))
    header = map(_heading, table.columns, sides)
    yield from ("", r"\begin{table}[htbp]", r"\centering\small")
    yield rf"\caption{{{as_latex(table.title)}}}\smallskip"
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (rf"\begin{{tabular}}{{{sides}}}", r"\toprule", row(header), r"\midrule")
    for number, (starts, cells) in enumerate(grouped(table)):
        yield from [r"\addlinespace"] * (starts and number > 0 and table.labels > 1)
        yield row(map(as_latex, cells))
    yield from (r"\bottomrule", r"\end{tabular}}")
    if note := _note(table):
        yield rf"\par\smallskip{{\footnotesize\raggedright {as_latex(note)}\par}}"
    yield r"\end{table}"


def _heading(text: str, side: str) -> str:
    """In several lines, since headings are wider than their figures."""
    lines = textwrap.wrap(text, HEADING_CHARS, break_long_words=False, break_on_hyphens=False)
    stack = r"\\".join(map(as_latex, lines))
    return (
        rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}" if lines[1:] else stack
    )


def as_latex(text: str) -> str:
    parts = []
    letters = unicodedata.normalize("NFC", one_line(text)).replace(
        "\ufffd", "?"
    )  # LuaTeX stops at it
    for known, run in groupby(letters, lambda letter: _spelt(letter) is not None):
        if known:
            parts += [_spelt(letter) or "" for letter in run]
        else:
            foreign = "".join(run)
            parts.append(rf"\echotext{{{foreign}}}{{{as_latex(anyascii(foreign)) or '?'}}}")
    return re.sub(r"([-',])(?=\1)", r"\1\\kern0pt{}", "".join(parts))  # else two make one sign


def _spelt(letter: str) -> str | None:
    """None for a letter that TeX's own fonts lack."""
    if letter in _SIGNS or letter.isascii():
        return _SIGNS.get(letter, letter)
    parts = unicodedata.normalize("NFD", letter)
    if parts[0] in ascii_letters and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    return None
