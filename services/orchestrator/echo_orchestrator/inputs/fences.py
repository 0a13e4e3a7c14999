"""A reply's prose and fenced blocks, as models really write them."""

import re

from echo_core import thoughts

_ANSWER_TAG = re.compile(r"</?(?:answer|output|grid|code|pre|python|solution)>", re.IGNORECASE)
_QUOTED = re.compile(r"^>(?: |$)", re.MULTILINE)
_TILDES = re.compile(r"[ \t]*~{3,}[ \t]*[\w+-]*")
_TICKS = re.compile(r"`{3,}")
_LANGUAGE = re.compile(r"[ \t]*(?:(?:python3?|py|json|text)\b|[A-Za-z][\w+-]*$)", re.IGNORECASE)


def split_fences(reply: str) -> list[str]:
    """Prose at the even places, and fenced blocks at the odd ones."""
    text = _ANSWER_TAG.sub("\n", thoughts.spoken(re.sub(r"\r\n?", "\n", reply)))
    text = _QUOTED.sub("", text).replace("\xa0", " ").replace("\ufeff", "")
    parts: list[list[str]] = [[]]
    margin = 0
    for raw in text.split("\n"):
        line = raw.rstrip()
        fenced = len(parts) % 2 == 0
        indent = len(line) - len(line.lstrip())
        pieces = _TICKS.split(line.replace("~", "`") if _TILDES.fullmatch(line) else line)
        in_comment = line.lstrip().startswith("#")
        in_docstring = not pieces[0].strip() and indent >= margin + 4
        in_string = pieces[0].count('"') % 2 or pieces[0].count("'") % 2
        if fenced and (in_comment or in_docstring or in_string):
            pieces = [line]
        parts[-1].append(pieces[0])
        for piece in pieces[1:]:
            language = _LANGUAGE.match(piece)
            opens = len(parts) % 2 == 1
            if language and not opens and not pieces[0].strip() and len(pieces) == 2:
                parts.append([])  # only an opening fence has a language: the last was not closed
                opens = True
            parts.append([piece[language.end() :].lstrip() if opens and language else piece])
            margin = indent
    return ["\n".join(part).strip("\n") for part in parts]
