"""Text as the `contains-1` policy compares it: folded words that remember where they stood."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH = rf"(?P<month>{'|'.join(f'{m}|{m[:3]}' for m in _MONTHS)}|sept)\b"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>[0-9]{4})\b"
_DATES = (
    rf"{_YEAR}[-‐‑–/](?P<month>0[1-9]|1[0-2])[-‐‑–/]{_DAY}",
    rf"{_DAY}[\s.-]{{1,3}}(?:of\s)?{_MONTH}(?:[\s.,-]{{1,3}}(?:of\s)?{_YEAR})?",
    rf"{_MONTH}[\s.]{{1,3}}(?:the\s)?{_DAY}(?![.,][0-9]{{1,3}}\b)(?:[\s,]{{1,3}}{_YEAR})?",
    rf"{_MONTH}[\s.,]{{1,3}}(?:of\s)?{_YEAR}",
    rf"{_YEAR},?\s{_MONTH}\s{_DAY}(?![\s,]{{1,3}}[0-9])",
)
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u00ad\u200b-\u200d\u2060"
_LETTER = rf"(?:[^\W_{_IDEOGRAPHS}]|[{_MARKS}])"
_WORD = (
    r"(?P<number>(?:(?<![^\s(:=])(?<!\d{4}\s)[-−–])?(?:(?<![^\s(:=−-])\.)?"
    r"(?:\d{1,3}(?:[,\u00a0\u2009\u202f]\d{3})+(?!\d)|\d{1,2}(?:,\d\d){1,6},\d{3}(?!\d)|\d+)"
    rf"(?:\.\d+)*{_LETTER}*)|{_LETTER}+(?:['’‘`´]{_LETTER}+)*(?:\+\+|[#♯♭](?!\w))?"
    rf"|[{_IDEOGRAPHS}&]"
)
_UNITS = ("mm", "cm", "m", "km", "ft", "mi", "mg", "g", "kg", "lb", "ml", "hz", "am", "pm")
_UNACCENTED = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
_SIGNS = {"−": "-", "–": "-", "♯": "#", "&": "and"}
_SPELLING = str.maketrans(
    {**_UNACCENTED, **_SIGNS, **dict.fromkeys("'’‘`ʻʼʿʾ, \u00ad\u200b\u200c\u200d\u2060", "")}
)


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words(text: str, *, joined: bool = False) -> list[Word]:
    """No articles, and dates as day, month, year.

    `joined` is a second reading, in which "U.S." is "US", "e-mail" "email", "5 km" "5km".
    """
    found = list(_with_dates(text))
    if joined:
        found = _join(found, text)
    return [word for word in found if not _is_article(word, text, joined)]


class Searchable:
    """A text in which phrases are looked up, whole words only."""

    def __init__(self, text: str, *, joined: bool = False) -> None:
        self.text = text
        self._words = words(text, joined=joined)
        self._line = _line(self._words)

    def find(self, phrase: list[Word], limit: int = 1) -> list[tuple[int, int]]:
        """Where the phrase's first occurrences start and end in the text."""
        spans: list[tuple[int, int]] = []
        wanted, at = _line(phrase), -1
        while phrase and len(spans) < limit and (at := self._line.find(wanted, at + 1)) >= 0:
            first = self._line.count(" ", 0, at)
            spans.append((self._words[first].start, self._words[first + len(phrase) - 1].end))
        return spans


def _line(phrase: list[Word]) -> str:
    return f" {' '.join(word.text for word in phrase)} "


def _fold(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word).casefold()
    return "".join(c for c in letters if not unicodedata.combining(c)).translate(_SPELLING)


def _with_dates(text: str) -> Iterator[Word]:
    patterns = [re.compile(pattern, re.IGNORECASE) for pattern in _DATES]
    done = 0
    for match in re.finditer(_WORD, text):
        if match.start() < done or not (folded := _fold(match[0])):
            continue
        if match["number"] or folded[:3] in _MONTH:
            dates = (pattern.match(text, match.start()) for pattern in patterns)
            if date := next(filter(None, dates), None):
                done = date.end()
                yield from (Word(part, *date.span()) for part in _date_parts(date))
                continue
        if re.search(r"['’‘`´ʼ][sS]$", match[0]) and len(folded) > 1:
            yield Word(folded[:-1], match.start(), match.end() - 2)
            yield Word("s", match.end() - 2, match.end())
        else:
            yield Word(re.sub(r"^(-?)\.", r"\g<1>0.", folded), *match.span())


def _date_parts(date: re.Match[str]) -> list[str]:
    parts = date.groupdict()
    month = _fold(parts["month"])
    name = _MONTHS[int(month) - 1] if month.isdigit() else next(m for m in _MONTHS if month in m)
    day = parts.get("day")
    return [part for part in (day and str(int(day)), name, parts["year"]) if part]


def _join(found: list[Word], text: str) -> list[Word]:
    groups: list[list[Word]] = []
    for word in found:
        last = groups[-1][-1] if groups else None
        if last and last.end <= word.start and _belong_together(last, word, text):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [Word("".join(w.text for w in group), group[0].start, group[-1].end) for group in groups]


def _belong_together(left: Word, right: Word, text: str) -> bool:
    gap = text[left.end : right.start]
    if left.text[-1].isdigit():
        thousands = len(left.text.lstrip("-")) <= 3 and re.fullmatch(r"\d{3}", right.text)
        return gap in (" ", "\u00a0") and bool(thousands or right.text in _UNITS)
    initials = len(left.text) == len(right.text) == 1 and gap in (".", ". ")
    return initials or gap in ("", "-", "‐", "‑")


def _is_article(word: Word, text: str, joined: bool) -> bool:
    """The A of "vitamin A" is none: without it, vitamin C would support it."""
    if word.text != "a":
        return word.text in ("an", "the")
    before, after = text[max(word.start - 2, 0) : word.start], text[word.end : word.end + 2]
    if not re.fullmatch(r"\s[^-–—(]", after):
        return False
    capital_within = text[word.start] == "A" and re.fullmatch(r"\w ", before)
    return not (capital_within and (joined or after[1].islower()))
