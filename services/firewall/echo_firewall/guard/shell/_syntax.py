"""Parses shell text. Here-documents are taken out first, since the grammar misreads many."""

import re
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from echo_firewall.guard.shell._scope import Blocked, Unclear

MAX_DOCUMENTS = 100
_OPENER = rb"""(?<!<)<<(-?)[ \t]*('[^'\n]+'|"[^"\n\\$`]+"|\\?[\w.!-]+)(?=[\s;&|<>)])"""
_REST_OF_LINE = rb"""(?s)(?:\\.|'[^']*'|"(?:\\.|[^"\\])*+"|[ \t]#[^\n]*|[^\n'"\\])*+\n"""


class Document(NamedTuple):
    body: str
    literal: bool
    """Whether its marker is quoted, so that the shell expands nothing in it."""


class Script(NamedTuple):
    root: Node
    source: bytes
    """The text with `<_` for each here-document, padded so that no offset moves."""
    documents: dict[int, Document]
    """By the offset of their `<`."""


@cache
def _language() -> Language:
    # The package's `__init__` takes longer to import than a whole ruling takes, so go past it.
    package = find_spec("tree_sitter_bash")
    places = package and package.submodule_search_locations
    spec = PathFinder.find_spec("tree_sitter_bash._binding", places) if places else None
    if spec and spec.loader:
        binding = module_from_spec(spec)
        spec.loader.exec_module(binding)
    else:
        import tree_sitter_bash as binding
    return Language(binding.language())


def _tree(source: bytes) -> Node:
    return Parser(_language()).parse(source).root_node


def is_whole(text: str) -> bool:
    return not _tree(text.encode() + b"\n").has_error


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def parse(text: str) -> Script:
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", text):
        raise Blocked("The command holds control characters. Remove them.")
    source = text.encode() + b"\n"
    root, end = _tree(source), 0
    documents: dict[int, Document] = {}
    openings: list[tuple[int, int]] = []
    for opener in re.finditer(_OPENER, source) if "<<" in text else ():
        at, marker = opener.start(), opener[2]
        token = root.descendant_for_byte_range(at, at + 2)
        if not token or token.type not in ("<<", "<<-") or _is_within(token, "binary_expression"):
            continue
        if len(documents) == MAX_DOCUMENTS:
            raise Blocked("The command has too many here-documents. Split it up.")
        if not (line := re.compile(_REST_OF_LINE).match(source, opener.end())):
            raise Unclear
        start, literal = max(line.end(), end), marker[:1] in b"'\"\\"
        body, end = _body(source, start, marker.strip(b"'\"\\"), literal, tabs=bool(opener[1]))
        openings.append((at, line.end()))
        documents[at] = Document(body.decode(), literal)
        redirect, blank = b"<".ljust(len(opener[0]), b"_"), b" " * (end - start - 1)
        source = source[:at] + redirect + source[opener.end() : start] + blank + source[end - 1 :]
        root = _tree(source)
    if root.has_error or not all(_opens(root, source, *opening) for opening in openings):
        raise Unclear
    return Script(root, source, documents)


def _opens(root: Node, source: bytes, at: int, end: int) -> bool:
    """Whether the grammar agrees that a redirect is `at`, on a line that stops at `end`."""
    for newline in re.compile(rb"(?<!\\)\n").finditer(source, at, end):
        node, quoted = root.descendant_for_byte_range(*newline.span()), False
        while node and node.start_byte > at:
            quoted |= node.type.endswith(("string", "substitution", "expansion"))
            node = node.parent
        if quoted == (newline.end() == end):
            return False
    return _is_within(root.descendant_for_byte_range(at, at + 1), "file_redirect")


def _is_within(node: Node | None, kind: str) -> bool:
    return node is not None and node.parent is not None and node.parent.type == kind


def _body(
    source: bytes, start: int, marker: bytes, literal: bool, *, tabs: bool
) -> tuple[bytes, int]:
    """A here-document's text, and the offset after its closing line."""
    lines: list[bytes] = []
    pattern = rb"[^\n]*\n" if literal else rb"(?s)(?:\\.|[^\n\\])*+\n"
    while found := re.compile(pattern).match(source, start):
        line, start = found[0].lstrip(b"\t" * tabs), found.end()
        joined = line if literal else line.replace(b"\\\n", b"")
        if joined == marker + b"\n":
            return b"".join(lines), start
        if joined.startswith(marker + b")"):  # Only some shells end `$(cat <<END` here.
            break
        lines.append(line)
    raise Unclear
