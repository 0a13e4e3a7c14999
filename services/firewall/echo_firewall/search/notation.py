"""How a page's plain text says what a document showed by its layout."""

import re

import regex

from echo_firewall.search.writing_systems import UNSPACED

# Unicode keeps these two for a program's own use. Neither reaches an extract.
LITERAL = "\ufdd0"
"""What follows is no markup."""
PAGE = "\ufdd1"
"""On both sides of a number: the page of a PDF that the text is on from here."""

_WRAP = regex.compile(rf"(?<={UNSPACED})[ \t]*\n\s*(?=(?:{PAGE}\d+{PAGE})?{UNSPACED})")
_CODE = r"(?ms)^ ?(```|~~~)[\w+-]*\n((?:(?!\1).){0,20000}+)\1$|`[^`\n]{1,500}`"


def literal(code: str) -> str:
    """On one line, where nothing is taken for a footnote mark, a heading or a table."""
    return LITERAL + re.sub(r"\s+", " ", code).replace("[", f"[{LITERAL}")


def with_literal_code(text: str) -> str:
    """For plain text that sets its code in backticks or fences."""
    return re.sub(_CODE, lambda code: literal(code[2] or code[0]), text)


def unwrapped(text: str) -> str:
    return _WRAP.sub("", text).replace("\n", " ") if "\n" in text else text


def raised(before: str, text: str) -> str:
    """A superscript: a footnote's mark goes, an ordinal's ending stays, and a power gets a `^`."""
    core = text.strip()
    if re.fullmatch(r"(\[[^\[\]]{0,40}\] ?)+|[*†‡§, ]+", core) or (
        re.search(r"[.,;:!?”。，]$", before) and re.fullmatch(r"[\d,–-]+|[a-z]", core)
    ):
        return text.replace(core, "", 1)
    plain = re.fullmatch(r"st|nd|rd|th|er|re|ème|TM|[™®©°ºª′″]*", core)
    return text if plain else text.replace(core, f"^{grouped(core)}")


def lowered(before: str, text: str) -> str:
    """A subscript. That of a formula, as in CO2, is its digit."""
    core = text.strip()
    plain = not core or (core.isdecimal() and not before[-1:].isdecimal())
    return text if plain else text.replace(core, f"_{grouped(core)}")


def grouped(term: str) -> str:
    whole = re.fullmatch(r"[−–+-]?(?:\d+(?:[.,]\d+)?|\w*)[−+-]?|\([^()]*\)", term)
    return term if whole else f"({term})"
