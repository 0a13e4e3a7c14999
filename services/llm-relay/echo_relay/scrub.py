"""Removes a key from a server's words, however it is escaped and wherever it is cut."""

import itertools
import re

MIN_SECRET_CHARS = 8
"""A shorter key is a placeholder, such as `none`, and scrubbing it would damage answers."""
PIECE_CHARS = 12
"""So many characters in a row of a key count as the key."""

_CHARACTER = re.compile(r"(?:%(?:25){0,3}|\\{1,8}u00)([0-9a-fA-F]{2})|\\{0,8}(.)")


def scrub(text: str, key: str) -> str:
    if len(key) < MIN_SECRET_CHARS:
        return text
    plain_key = _decoded(list(_CHARACTER.finditer(key)))
    size = min(PIECE_CHARS, len(plain_key))
    pieces = {plain_key[i : i + size] for i in range(len(plain_key) - size + 1)}

    def scrub_word(word: re.Match[str]) -> str:
        characters = list(_CHARACTER.finditer(word[0]))
        plain = _decoded(characters)
        starts = [i for i in range(len(plain)) if plain[i : i + size] in pieces]
        secret = {start + step for start in starts for step in range(size)}
        runs = itertools.groupby(enumerate(characters), lambda pair: pair[0] in secret)
        return "".join("[key]" if hide else "".join(c[0] for _, c in run) for hide, run in runs)

    return re.sub(rf"[!-~]{{{size},}}", scrub_word, text)


def _decoded(characters: list[re.Match[str]]) -> str:
    return "".join(chr(int(found[1], 16)) if found[1] else found[2] for found in characters)
