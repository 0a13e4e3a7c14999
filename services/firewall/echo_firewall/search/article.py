"""Turns HTML into a page's plain text, keeping infoboxes, tables and lists."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from echo_firewall.search.passages import row

MAX_COLUMNS = 60

_NOISE = (
    "script, style, sup.reference, .references, .reflist, .mw-editsection, .navbox, .sidebar, "
    ".hatnote, .ambox, .metadata, .noprint, .toc, .sortkey, .shortdescription, .mwe-math-element, "
    "nav, noscript, template, svg, body > footer, [role=navigation], [role=contentinfo], [hidden], "
    "[style*='display:none'], [style*='display: none']"
)
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    "p", "div", "li", "dt", "dd", "br", "blockquote", "figcaption", "pre", "tr", "td", "th",
    "h1", "header", "footer", "section", "article", "aside", "address", "summary", "hr",
)  # fmt: skip


def plain_text(html: str) -> str:
    tree = LexborHTMLParser(html)
    for node in tree.css(_NOISE):
        node.decompose(recursive=False)
    # Innermost first, so that a table inside another is text by the time the outer one is read.
    for table in reversed(tree.css("table")):
        table.replace_with("".join(f"\x1e{line}\x1e" for line in _table(table)))
    for node in tree.css("ul, ol, dl"):
        lead = _lead(node)
        for item in node.iter():
            if lead and item.tag in ("li", "dd") and item.first_child:
                item.first_child.insert_before(f"{lead} ")
    return "\n".join(_lines(tree.body)) if tree.body else ""


def _lines(root: LexborNode) -> list[str]:
    parts: list[str] = []
    pending: list[LexborNode | str] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node.tag == "-text":
            parts.append(node.text())
        elif node.tag in _HEADINGS:
            marks = "=" * int(node.tag[1])
            parts.append(f"\x1e{marks} {node.text()} {marks}\x1e")
        else:
            edge = "\x1e" if node.tag in _BLOCKS else ""
            pending += [edge, *reversed(list(node.iter(include_text=True))), edge]
    # A newline in HTML is only a space, so the record separator marks the real ends of lines.
    lines = (" ".join(line.split()) for line in "".join(parts).split("\x1e"))
    return [line for line in lines if line]


def _lead(items: LexborNode) -> str:
    """The short line, ending in a colon, that says what a list is of."""
    before = items.prev
    while before and before.tag == "-text" and not before.text().strip():
        before = before.prev
    text = " ".join(before.text().split()) if before and before.tag == "p" else ""
    return text if text.endswith(":") and len(text) <= 80 else ""


def _table(table: LexborNode) -> Iterator[str]:
    caption = table.css_first("caption")
    topic = " ".join(_lines(caption)) if caption else ""
    infobox = "infobox" in (table.attributes.get("class") or "")
    headers: list[str] = []
    in_header = False
    for cells in _grid(table):
        texts = [text for text, _ in cells]
        distinct = [text for text in dict.fromkeys(texts) if text]
        all_headers = all(is_header for text, is_header in cells if text)
        lines: list[str] = []
        if not distinct:
            continue
        if all_headers and len(distinct) == 1:
            lines, topic = distinct, distinct[0]
        elif all_headers and not infobox:
            above = (headers if in_header else []) + [""] * len(texts)
            pairs = zip(above, texts, strict=False)
            headers = [" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
        elif not headers and len(distinct) == 2 and cells[0][1]:
            lines = row(distinct[:1], distinct[1:])
        else:
            lines = row(headers, texts)
        in_header = all_headers and not lines
        for line in lines:
            yield f"{topic} – {line}" if topic not in ("", line) and len(topic) <= 80 else line


def _grid(table: LexborNode) -> Iterator[list[tuple[str, bool]]]:
    """Rows of (text, is a header), with a merged cell repeated wherever it reaches."""
    reaching: dict[int, tuple[int, tuple[str, bool]]] = {}
    for number, line in enumerate(table.css("tr")):
        reaching = {column: held for column, held in reaching.items() if held[0] > number}
        column = 0
        for cell in line.iter():
            if cell.tag in ("td", "th"):
                content = ", ".join(part.rstrip(",") for part in _lines(cell)), cell.tag == "th"
                for _ in range(min(_span(cell, "colspan"), MAX_COLUMNS)):
                    while column in reaching:
                        column += 1
                    reaching[column] = number + _span(cell, "rowspan"), content
        width = min(max(reaching, default=-1) + 1, MAX_COLUMNS)
        yield [reaching[at][1] if at in reaching else ("", False) for at in range(width)]


def _span(cell: LexborNode, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()[:4]
    return max(int(value), 1) if value.isdecimal() else 1
