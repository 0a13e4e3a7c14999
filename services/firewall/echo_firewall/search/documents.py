"""Reads one of a user's documents as a page. Every format with markup goes by way of HTML."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser

from echo_core.errors import InputError
from echo_firewall.search.article import into_text
from echo_firewall.search.limits import MAX_LEVELS, MAX_TEXT_BYTES, TooDeep, Unreadable
from echo_firewall.search.notation import unwrapped, with_literal_code
from echo_firewall.search.passages import Page

SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".html", ".htm", ".docx", ".pdf")
MAX_TITLE_CHARS = 200
WRAPPED_BYTES = 40
"""A shorter line of a text file was ended on purpose, unless the next starts in lower case."""

_NEED_NO_END = re.compile(
    "a|area|base|br|col|d[dt]|embed|font|hr|img|input|li|link|meta|option|p|param|source|t[dhr]|wbr"
)
_IN_MARKDOWN = (
    "a|abbr|b|big|blockquote|br|caption|center|code|d[dlt]|del|details|div|em|fig[a-z]+|font|h[1-6r]"
    "|i|img|kbd|li|m(?:ath|ark|[ino]|row|su[bp]|subsup|frac|sqrt)|[ou]l|p|picture|pre|script|section"
    "|small|source|span|strong|style|su[bp]|summary|svg|t(?:able|body|head|foot|[dhrt])|u"
)
"""Any other name in angle brackets is text, as in `List<String>`."""


def read_document(path: Path, name: str, missed: Callable[[str], None] = lambda _: None) -> Page:
    """`name`, its place within the corpus, becomes its link. `missed` hears of unread parts."""
    match path.suffix.lower():
        case ".pdf":
            from echo_firewall.search import pdf

            title, text = pdf.read(path, missed)
        case ".docx":
            from echo_firewall.search import docx

            title, text = _html(path, docx.as_html(path, missed))
        case ".rst":
            from echo_firewall.search import rst

            title, text = _html(path, rst.as_html(path, _source(path), missed))
        case ".md" | ".markdown":
            title, text = _html(path, _markdown(_source(path)))
        case ".html" | ".htm":
            title, text = _html(path, _source(path))
        case _:
            title, text = _prose(_source(path))
    if not text.strip():
        raise Unreadable("no text")
    title = " ".join(title.split()) or path.stem.encode(errors="replace").decode()
    return Page(title[:MAX_TITLE_CHARS], text, quote(name, errors="surrogateescape"))


def _source(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is over {MAX_TEXT_BYTES:,} bytes. Split it.")
    try:
        source = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in source:
        raise InputError(f"{path} is not UTF-8 text: it has zero bytes. Save it as UTF-8.")
    return source


def _html(path: Path, source: str) -> tuple[str, str]:
    if _too_deep(source):
        raise TooDeep(path)
    tree = LexborHTMLParser(source)
    places = ("h1:not(.added)", "head title", "h2, h3")
    named = (node.text().rstrip("¶") for tags in places for node in tree.css(tags))
    title = next(filter(str.strip, named), "")
    return title, into_text(tree)


def _too_deep(source: str) -> bool:
    """Asked before parsing, whose time grows with the square of the depth."""
    stack = [("", 0)]
    unclosed: Counter[str] = Counter()
    markup = r"(?s)<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][\w-]*+)[^<>]*+(?<!/)>"
    for _, ends, tag in (found.groups() for found in re.finditer(markup, source.lower())):
        if ends and unclosed[tag]:
            while (last := stack.pop()[0]) != tag:
                unclosed[last] -= 1
            unclosed[tag] -= 1
        elif tag and not ends:
            stack.append((tag, stack[-1][1] + (not _NEED_NO_END.fullmatch(tag))))
            unclosed[tag] += 1
            if stack[-1][1] > MAX_LEVELS:
                return True
    return False


def _markdown(source: str) -> str:
    # markdown-it-py takes nine times as long over a table, in three times the memory.
    from cmarkgfm import Options, markdown_to_html_with_extensions

    if front := re.match(r"---\n(\w+:.{0,5000}?)\n---\n", source, re.DOTALL):
        title = re.search(r"^title:(.+)", front[1], re.MULTILINE | re.IGNORECASE)
        source = ("# " + title[1].strip(" \"'") + "\n" if title else "") + source[front.end() :]
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    html = markdown_to_html_with_extensions(source, options, ["table"])
    html = re.sub(rf"(?i)<(?!!--|/?(?:{_IN_MARKDOWN})[\s/>])", "&lt;", html)
    # Markdown takes the stars of 2*3*4 for emphasis.
    return re.sub(r"(?a)(?<=\w)<(em|strong)>([^<]*)</\1>(?=\w)", _with_stars, html)


def _with_stars(emphasis: re.Match[str]) -> str:
    stars = "*" if emphasis[1] == "em" else "**"
    return f"{stars}{emphasis[2]}{stars}"


def _prose(source: str) -> tuple[str, str]:
    """The first heading, and the text with one paragraph, list item or row a line."""
    source = re.sub(r"(?m)(?:\A|(?<=\n\n))(.{1,200})\n(?:(=)|-){3,} *$", _heading, source)
    blocks: list[list[str]] = []
    before = ""
    for line in (" ".join(raw.split()) for raw in with_literal_code(source).splitlines()):
        apart = re.match(r"(?:[-*+•]|\d{1,3}[.)]) |[|#]|==", line) or re.match("[|#]|==", before)
        wrapped = len(before.encode()) >= WRAPPED_BYTES or line[:1].islower()
        if before and line and wrapped and not apart:
            blocks[-1].append(line)
        else:
            blocks.append([line])
        before = line
    text = "\n".join(unwrapped("\n".join(block)) for block in blocks)
    title = re.search(r"(?m)^#{1,6} (.+)", text)
    return title[1] if title else "", text


def _heading(underlined: re.Match[str]) -> str:
    return f"{'#' if underlined[2] else '##'} {underlined[1]}"
