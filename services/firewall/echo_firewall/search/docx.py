"""A Word document as HTML, with its tracked changes accepted."""

# By hand: mammoth drops equations, and takes over ten times the time and the memory.

import re
import zlib
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse
from zipfile import BadZipFile, ZipFile

from echo_core.errors import InputError
from echo_firewall.search.limits import DAMAGED, MAX_LEVELS, TooDeep, Unreadable, check_packing

MAX_XML_BYTES = 100_000_000

_DAMAGE = (BadZipFile, ParseError, zlib.error, EOFError, RuntimeError, LookupError, ValueError)
_STYLES, _EMBEDDED = "word/styles.xml", r"word/(?:(?:embeddings|charts|diagrams)/.|\w*chunk)"
_PARTS = {"document": "", "footnotes|endnotes": "Notes", "header|footer": "Headers and footers"}
_FORMS = {
    **dict.fromkeys(("del", "moveFrom", "Fallback", "rt", "softHyphen"), ""),
    **dict.fromkeys(("sup", "deg"), "<sup>{}</sup>"),
    **dict.fromkeys(("num", "den"), "<mrow>{}</mrow>"),
    **dict.fromkeys(("br", "cr"), "<br>"),
    "tab": " ", "noBreakHyphen": "-", "sub": "<sub>{}</sub>",
    "f": "<mfrac>{}</mfrac>", "rad": "√({})",
}  # fmt: skip
_SYMBOLS = dict(zip("-=DWabmp£³°±´¹»", "−=ΔΩαβμπ≤≥°±×≠≈", strict=True))
"""The Symbol font's, by the characters whose codes they take."""

Properties = dict[str, str]


def as_html(path: Path, missed: Callable[[str], None]) -> str:
    try:
        with ZipFile(path) as file:
            html = "".join(_parts(path, file))
            if any(re.match(_EMBEDDED, name) for name in file.namelist()):
                missed("embedded files, charts and diagrams")
    except _DAMAGE as error:
        raise Unreadable(DAMAGED) from error
    # Word splits a run of text wherever it was edited.
    return re.sub(r"</(su[bp]|code)><\1>", "", html)


def _parts(path: Path, file: ZipFile) -> Iterator[str]:
    parts = [one for one in file.infolist() if re.fullmatch(r"word/\w+\.xml", one.filename)]
    unpacked = sum(one.file_size for one in parts)
    check_packing(path, sum(one.compress_size for one in parts), unpacked)
    if unpacked > MAX_XML_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_XML_BYTES:,} bytes. Split it.")
    styles = _styles(file.read(_STYLES)) if _STYLES in file.namelist() else {}
    for kind, heading in _PARTS.items():
        for part in (one for one in parts if re.match(rf"word/({kind})\d*\.", one.filename)):
            with file.open(part) as xml:
                html = _part(path, xml, styles)
            yield f"<h1 class=added>{heading}</h1>{html}" if html else ""


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _value(element: Element, name: str = "val") -> str:
    return next((value for key, value in element.items() if _name(key) == name), "")


def _set(element: Element | None) -> Properties:
    return {_name(one.tag): _value(one) for one in ([] if element is None else element)}


def _styles(xml: bytes) -> dict[str, Properties]:
    return {
        _value(style, "styleId"): _set(style)
        | _set(style.find("{*}pPr"))
        | _set(style.find("{*}rPr"))
        for style in fromstring(xml).findall("{*}style")
    }


def _part(path: Path, xml: IO[bytes], styles: dict[str, Properties]) -> str:
    """An element is emptied once it is read. Only properties wait for the element that has them."""
    held: list[tuple[Element, list[str]]] = [(Element(""), [])]
    for event, element in iterparse(xml, ("start", "end")):
        if event == "start":
            held.append((element, []))
            if len(held) > MAX_LEVELS:
                raise TooDeep(path)
            continue
        inner = "".join(held.pop()[1])
        parent, siblings = held[-1]
        if not element.tag.endswith("Pr") and not parent.tag.endswith("Pr"):
            siblings.append(_html(element, inner, styles))
            element.clear()
    return "".join(held[0][1])


def _html(element: Element, inner: str, styles: dict[str, Properties]) -> str:
    name = _name(element.tag)
    if name == "t":
        return escape(element.text or "")
    if name == "sym":
        return _SYMBOLS.get(chr(int(_value(element, "char")[-2:], 16)), "\ufffd")
    if name not in ("p", "r", "tc", "tr", "tbl", "d", "nary"):
        return _FORMS.get(name, "{}").format(inner)
    own = _set(element.find(f"{{*}}{name}Pr"))
    given = styles.get(own.get(f"{name}Style", ""), {}) | own
    style = given.get("name", "").lower()
    on = {key for key, value in given.items() if value not in ("0", "false", "off")}
    match name:
        case "r" if "vanish" in on or re.match("(foot|end)note ref", style):
            return ""
        case "r":
            tag = {"superscript": "sup", "subscript": "sub"}.get(given.get("vertAlign", ""))
            tag = tag or ("code" if re.search("code|verbatim|source", style) else "b" * ("b" in on))
        case "p":
            level = re.fullmatch(r"heading ([1-6])|title", style)
            outline = int(level[1] or 1) if level else int(given.get("outlineLvl") or 9) + 1
            tag = "pre" if re.search("code|preformat", style) else "p"
            tag = f"h{outline}" if outline <= 6 else tag
        case "tc":
            merged = " data-as-above" if given.get("vMerge") in ("", "continue") else ""
            return f'<td colspan="{escape(given.get("gridSpan", "1"))}"{merged}>{inner}</td>'
        case "tr":
            return f"<tr{' header' * ('tblHeader' in on)}>{inner}</tr>"
        case "tbl":
            first, end, rest = inner.partition("</tr>")
            # Few tables mark their headers. Two plain columns may be names and values.
            headed = "<tr header>" in first or first.count("<td") > 2 or first.count("<p><b>") > 1
            if rest and headed:
                first = re.sub("<(/?)td", r"<\1th", first)
            return f"<table>{first}{end}{rest}</table>"
        case "d":
            return escape(given.get("begChr", "(")) + inner + escape(given.get("endChr", ")"))
        case _:
            return escape(given.get("chr", "∫")) + inner
    return f"<{tag}>{inner}</{tag}>" if tag and inner else inner
