"""A reply's LaTeX as plain text, with each matrix as a list of lists."""

import re

_DECORATION = re.compile(
    r"\\(?:(?:text|cell)?color|cline|hspace)(?:\[\w+\])?\{[^{}]*+\}"
    r"|\\(?:left|right|[bB]igg?[lr]?|hline|(?:top|mid|bottom)rule|q?quad|displaystyle|small)"
    r"(?![a-zA-Z])\.?|(?<!\\)\\[,;:!]"
)
_STYLED = re.compile(r"\\(?:text[a-z]{0,2}|math[a-z]{2}|boldsymbol|bm|underline)\{([^{}]*+)\}")
# Inside JSON, every backslash is doubled.
_MATRIX = re.compile(
    r"\\{1,2}begin\{(?:[a-zA-Z]{0,6}matrix\*?\}(?:\[[lcr]\])?"
    r"|(?:array|tabular)\}(?:\s*+\{(?:[^{}]|\{[^{}]*+\}|\{[^{}]*+\{[^{}]*+\}\})*+\})?)"
    r"(?P<body>(?:(?!\\{1,2}(?:begin|end)\{).)*+)(?:(?P<end>\\{1,2}end\{[\w*]++\})|\Z)",
    re.DOTALL,
)
_BREAK = re.compile(r"\\{2,}+(?:\[-?[\d.]++[a-z]{2}\])?|\\cr\b")
_BOXED = re.compile(
    r"\\boxed\s*+\{(?:[\s(\[]{0,9}?(?=\[\s*+\[)|(?=[^{}]*?\d *+\n[\s&]*+\d)([^{}]*+)\})"
)
_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{[\w*]++\}(?:\{[lcr|]++\})?")
_DISPLAY = re.compile(r"(?:\$\$|\\\[)((?:(?!\$\$|\\[\[\]]).)*+)(?:\$\$|\\\])", re.DOTALL)
_AROUND_CELLS = re.compile(r"\\(?:boxed|fbox|text[a-z]{0,2}|math[a-z]{2}|bf|it|rm|tt)\b|[\[\]{}$~]")


def plain(text: str) -> str:
    text = _STYLED.sub(r"\1", _DECORATION.sub(" ", text))
    text = _BREAK.sub("\n", _MATRIX.sub(_listed, text)).replace("\\ ", " ")
    text = _BOXED.sub(r"\nFinal answer:\n\1\n", _ENVIRONMENT.sub("\n", text))
    return _DISPLAY.sub(_set_apart, re.sub(r"\\[()]", "$", text))


def _set_apart(display: re.Match[str]) -> str:
    """Wherever a grid stands in a displayed formula, it gets lines of its own."""
    formula = display[1].strip()
    if "[[" not in formula and "\n" not in formula:
        return display[0]
    return "\n{}\n".format(formula.replace("[[", "\n[["))


def _listed(matrix: re.Match[str]) -> str:
    body = re.sub("%.*", "", matrix["body"])
    # Markdown can swallow one of a break's two backslashes.
    breaks = _BREAK if _BREAK.search(body) else re.compile(r"\\\s|\n" if "&" in body else r"\n")
    rows = [_AROUND_CELLS.sub(" ", row).strip(" \n\t&,") for row in breaks.split(body)]
    return f"[{', '.join(_row(row) for row in rows if row) or '[]'}{']' if matrix['end'] else ''}"


def _row(row: str) -> str:
    cells = list(row) if row.isdecimal() else [cell.strip() or "?" for cell in row.split("&")]
    return f"[{', '.join(cells)}]"
