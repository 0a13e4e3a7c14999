"""Turns HTML into a page's plain text, keeping tables, lists, powers, formulas and code."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from echo_firewall.search.notation import LITERAL, grouped, literal, lowered, raised, unwrapped
from echo_firewall.search.passages import row, without_appendices

MAX_COLUMNS = 60
MAX_REPEATED_CHARS = 1000
"""A longer merged cell or header is not said again in every row."""

_NOISE = (
    "script, style, nav, noscript, template, svg, rt, rp, annotation, annotation-xml, "
    "body > footer, [role=navigation], [role=contentinfo], [hidden], .headerlink, "
    "[style*='display:none']:not(.mwe-math-mathml-a11y), "
    "[style*='display: none']:not(.mwe-math-mathml-a11y), "
    "sup.reference, sup > a[href^='#'], a[href^='#'] > sup, sup.footnote, .footnote-reference, "
    ".footnote-ref, .footnote-backref, .fn-bracket, [role=doc-noteref], [role=doc-backlink], "
    ".mw-editsection, .navbox, .hatnote, .ambox, .sortkey, .shortdescription"
)
_WIKIPEDIA_NOISE = ".references, .reflist, .sidebar, .metadata, .noprint, .toc"
"""Elsewhere these classes may hold what a document is about."""
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    "p", "div", "li", "dt", "dd", "br", "blockquote", "figcaption", "pre", "tr", "td", "th",
    "header", "footer", "section", "article", "aside", "address", "summary", "hr",
)  # fmt: skip
_FORMULAS = {
    "msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "munderover": "{}_{}^{}",
    "mfrac": " {}/{}", "mroot": "{}^(1/{})",
}  # fmt: skip
_MATH = ("math", "mrow", "msqrt", "mtd", *_FORMULAS)


def wikipedia_text(html: str) -> str:
    return into_text(LexborHTMLParser(html), wikipedia=True)


def into_text(tree: LexborHTMLParser, *, wikipedia: bool = False) -> str:
    """Takes the tree apart. A page that was saved from Wikipedia is known by its markup."""
    wikipedia = wikipedia or bool(tree.css_first("body.mediawiki, .mw-parser-output"))
    for node in tree.css(f"{_NOISE}, {_WIKIPEDIA_NOISE}" if wikipedia else _NOISE):
        node.decompose(recursive=False)
    for node in reversed(tree.css(", ".join(("sup, sub, code, kbd, samp, tt, pre", *_MATH)))):
        node.replace_with(_notation(node))
    # Innermost first, so that a table inside another is text by the time the outer one is read.
    for table in reversed(tree.css("table")):
        table.replace_with("".join(f"\x1e{line}\x1e" for line in _table(table)))
    for node in tree.css("ul, ol, dl"):
        lead = _lead(node)
        for item in node.iter():
            if lead and item.tag in ("li", "dd") and item.first_child:
                item.first_child.insert_before(f"{lead} ")
    text = "\n".join(_lines(tree.body)) if tree.body else ""
    return without_appendices(text) if wikipedia else text


def _notation(node: LexborNode) -> str:
    if node.tag in ("sup", "sub"):
        before = node.prev.text() if node.prev else ""
        return (raised if node.tag == "sup" else lowered)((before or "")[-1:], node.text())
    if node.tag not in _MATH:
        for line_break in node.css("br"):
            line_break.replace_with(" ")
        return f"\x1e{literal(node.text())}\x1e" if node.tag == "pre" else literal(node.text())
    # A part that is text by now starts with `LITERAL`, so that even an empty one keeps its place.
    texts = (part.text().strip() for part in node.iter(include_text=True))
    parts = [text.replace(LITERAL, "") for text in texts if text]
    if form := _FORMULAS.get(node.tag or ""):
        return literal(form.format(*map(grouped, parts), "", "", ""))
    text = "".join(parts)
    return literal({"msqrt": f"√{grouped(text)}", "mtd": f"{text},"}.get(node.tag or "", text))


def _lines(root: LexborNode) -> list[str]:
    parts: list[str] = []
    pending: list[LexborNode | str] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node.tag == "-text":
            text = unwrapped(node.text())
            parts.append(LITERAL + text if text.lstrip().startswith(("#", "=", "|")) else text)
        elif node.tag in _HEADINGS:
            marks = "=" * int(node.tag[1])
            heading = f"{marks} {node.text()} {marks}" if node.tag != "h1" else f"# {node.text()}"
            parts.append(f"\x1e{heading}\x1e" if node.text().strip() else "")
        else:
            edge = "\x1e" if node.tag in _BLOCKS else ""
            pending += [edge, *reversed(list(node.iter(include_text=True))), edge]
    # A newline in HTML is only a space, so the record separator marks the real ends of lines.
    lines = (" ".join(line.split()) for line in "".join(parts).split("\x1e"))
    return [line for line in lines if line.strip(f"{LITERAL} ")]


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
        short = max(map(len, distinct), default=0) <= MAX_REPEATED_CHARS
        all_headers = short and all(is_header for text, is_header in cells if text)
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
    if in_header:
        yield from row([], headers)


def _grid(table: LexborNode) -> Iterator[list[tuple[str, bool]]]:
    """Rows of (text, is a header), with a merged cell repeated wherever it reaches."""
    reaching: dict[int, tuple[int, tuple[str, bool]]] = {}
    for number, line in enumerate(table.css("tr")):
        above = {
            at: held[1] for at, held in reaching.items() if len(held[1][0]) <= MAX_REPEATED_CHARS
        }
        reaching = {at: reaching[at] for at in above if reaching[at][0] > number}
        column = 0
        for cell in line.iter():
            if cell.tag in ("td", "th"):
                content = ", ".join(part.rstrip(",") for part in _lines(cell)), cell.tag == "th"
                for _ in range(min(_span(cell, "colspan"), MAX_COLUMNS)):
                    while column in reaching:
                        column += 1
                    if "data-as-above" in cell.attributes:
                        content = above.get(column, content)
                    reaching[column] = number + _span(cell, "rowspan"), content
        width = min(max(reaching, default=-1) + 1, MAX_COLUMNS)
        yield [reaching[at][1] if at in reaching else ("", False) for at in range(width)]


def _span(cell: LexborNode, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()[:4]
    return max(int(value), 1) if value.isdecimal() else 1
