"""Reads one of a user's documents (text, Markdown or HTML) as a page."""

import re
from pathlib import Path
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser

from echo_core.errors import InputError
from echo_firewall.search.article import plain_text
from echo_firewall.search.passages import Page

SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm")
MAX_DOCUMENT_BYTES = 20_000_000
MAX_TITLE_CHARS = 200
WRAPPED_CHARS = 40
"""A shorter line of a text file was ended on purpose, unless the next starts in lower case."""

_ITEM = r"(?:[-*+•]|\d{1,3}[.)]) "
_RULE = r"\|? ?:?-+:? ?(?:\| ?:?-+:? ?)+\|?"


def read_document(path: Path, name: str) -> Page:
    """`name` is its place within the corpus, and becomes its link."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path} is over {MAX_DOCUMENT_BYTES:,} bytes. Split it.")
    try:
        source = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in source:
        raise InputError(f"{path} is not UTF-8 text: it has zero bytes. Save it as UTF-8.")
    suffix = path.suffix.lower()
    if suffix in (".html", ".htm"):
        title, text = _html(source)
    else:
        title, text = _prose(source if suffix == ".txt" else _without_markup(source))
    link = quote(name, errors="surrogateescape")
    title = " ".join(title.split()) or path.stem.encode(errors="replace").decode()
    return Page(title[:MAX_TITLE_CHARS], text, link)


def _html(source: str) -> tuple[str, str]:
    tree = LexborHTMLParser(source)
    named = (node.text() for tags in ("h1", "head title", "h2, h3") for node in tree.css(tags))
    return next(filter(str.strip, named), ""), plain_text(source)


def _without_markup(source: str) -> str:
    if front := re.match(r"---\n(\w+:.{0,5000}?)\n---\n", source, re.DOTALL):
        title = re.search(r"^title:(.+)", front[1], re.MULTILINE | re.IGNORECASE)
        source = ("# " + title[1].strip(" \"'") + "\n" if title else "") + source[front.end() :]
    source = re.sub(r"<!--.{0,2000}?-->", "", source, flags=re.DOTALL)
    source = re.sub(r"!?\[([^\[\]]{0,500})\]\((?:[^()\n]|\([^()\n]*\)){0,2000}\)", r"\1", source)
    source = re.sub(r"(?<![\w*])(\*{1,3}|_{1,3})(?=\w)([^*_]{1,500})\1(?![\w*])", r"\2", source)
    return re.sub(r"^(?:> ?)+", "", source, flags=re.MULTILINE)


# By hand: markdown-it-py finds no more answers (85 of 99), and is 20 times slower on tables.
def _prose(source: str) -> tuple[str, str]:
    """The first heading, and the text with one paragraph, list item or row a line."""
    blocks: list[list[str]] = []
    before, title = "", ""
    in_code = in_table = False
    for raw in source.splitlines():
        line = " ".join(raw.split())
        in_table = in_table and "|" in line
        if line.startswith(("```", "~~~")) and (in_code or line.strip("~")):
            in_code, line = not in_code, ""
        elif in_code:
            blocks.append([line.lstrip("# ")])
            line = ""
        elif heading := re.fullmatch(r"(#{1,6}) (.{1,200}?)(?: #+)?", line):
            blocks.append([f"{heading[1]} {heading[2]}"])
            title, line = title or heading[2], ""
        elif re.fullmatch(r"={3,}|-{3,}", line):
            if before and len(blocks[-1]) == 1:
                blocks[-1] = [f"{'#' if line[0] == '=' else '##'} {before}"]
                title = title or before
            line = ""
        elif in_table or ("|" in before and re.fullmatch(_RULE, line)):
            if not in_table:
                blocks[-1].pop()
                blocks.append([_table_row(before)])
            blocks.append([_table_row(line)])
            in_table, line = True, ""
        elif _continues(before, line):
            blocks[-1].append(line)
        else:
            blocks.append([line])
        before = line
    return title, "\n".join(" ".join(block) for block in blocks)


def _table_row(line: str) -> str:
    return f"|{line.removeprefix('|').removesuffix('|')}|"


def _continues(before: str, line: str) -> bool:
    if not before or not line or re.match(rf"{_ITEM}|\||==", line) or before.endswith("=="):
        return False
    return len(before) >= WRAPPED_CHARS or line[0].islower()
