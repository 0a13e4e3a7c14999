"""reStructuredText as HTML, Sphinx's included. No directive is run, so none reads another file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, directives, roles

from echo_core.errors import InputError
from echo_firewall.search.limits import TooDeep

MAX_CHARS, MAX_BLOCK_CHARS, MAX_LEVELS = 2_000_000, 50_000, 50
"""docutils is slow, on a long paragraph more than in proportion, and recurses."""

_SETTINGS = {
    "_disable_config": True, "file_insertion_enabled": False, "raw_enabled": False,
    "report_level": 5, "halt_level": 5, "traceback": True, "warning_stream": False,
    "doctitle_xform": False,
    "docinfo_xform": False, "initial_header_level": 1, "stylesheet_path": [],
    "output_encoding": "unicode", "line_length_limit": MAX_BLOCK_CHARS,
}  # fmt: skip
_DOCUTILS_OWN = ("table", "list-table", "csv-table", "replace", "unicode")
_ROLES = {"sup": nodes.superscript, "superscript": nodes.superscript} | dict.fromkeys(
    ("sub", "subscript"), nodes.subscript
)
_CODE = r"code|code-block|sourcecode|math|doctest|test\w+|productionlist"
_LABELLED = r"version\w+|deprecated|warning|caution|danger"
_SILENT = r"raw|index|toctree|contents|highlight|role|default-role|meta|image|\w*include"


class _AsText(Directive):
    has_content = True

    def run(self) -> list[nodes.Node]:
        if re.fullmatch(_SILENT, self.name):
            return []
        if re.fullmatch(_CODE, self.name):
            code = "\n".join(self.content)
            if self.name != "math":
                code = re.sub(r"\A(?:[\w+-]*\n)?(?::[\w-]+:.*\n)*\n", "", code)
            return [nodes.literal_block(code, code)]
        if self.content and re.fullmatch(_LABELLED, self.name):
            self.content[0] = f"{self.name}: {self.content[0]}"
        held = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, held)
        return [held]


def _role(name: str, raw: str, text: str, *_: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    shown = nodes.unescape(text, restore_backslashes=name in ("math", "code"))
    label = re.sub(r"(?s)(?<=\S)\s+<[^<>]+>$|^[~!](?=\w)", "", shown)
    return [_ROLES.get(name, nodes.literal)(raw, shown if name == "code" else label)], []


def as_html(path: Path, source: str, missed: Callable[[str], None]) -> str:
    _check_size(path, source)
    for name in set(re.findall(r"\.\. +(?:\|[^|\n]+\| +)?([\w:.+-]+?) ?::", source)):
        if name.lower() not in _DOCUTILS_OWN:
            directives.register_directive(name.lower(), _AsText)
    for name in set(re.findall(r"(?<![\w:]):([\w:.+-]{1,40}):`", source)):
        roles.register_local_role(name.lower(), _role)  # type: ignore[arg-type]
    if re.search(r"(?m)^\s*\.\. +(?:\w*include|raw)::|^ +:(?:file|url):(?!`)", source):
        missed("included files and raw blocks")
    # A substitution may not use others, or ten short lines could stand for gigabytes.
    source = re.sub(
        r" replace ?::.*(?:\n+ +[^\s.].*)*", lambda own: own[0].replace("|", r"\|"), source
    )
    try:
        tree = publish_doctree(source, settings_overrides=_SETTINGS | {"report_level": 3})
        for fault in list(tree.findall(nodes.system_message)):
            # A block that docutils refuses, such as a crooked table, stays as it was written.
            if fault.parent:
                fault.parent.replace(fault, list(fault.findall(nodes.literal_block)))
        html = publish_from_doctree(tree, writer="html5", settings_overrides=_SETTINGS)
    except RecursionError as error:
        raise TooDeep(path, MAX_LEVELS) from error
    # A field's name and its value go on one line.
    return re.sub(r":</span></dt>\s*<dd>(?:<p>)?", ": </span>", str(html).partition("<body>")[2])


def _check_size(path: Path, source: str) -> None:
    if len(source) > MAX_CHARS:
        raise InputError(f"{path} is over {MAX_CHARS:,} characters. Split it.")
    if max(map(len, re.split(r"\n *(?:\n|[*-] |\+[-=])", source.expandtabs()))) > MAX_BLOCK_CHARS:
        raise InputError(f"{path} has a block of over {MAX_BLOCK_CHARS:,} characters. Split it.")
