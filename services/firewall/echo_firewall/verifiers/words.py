"""Text as the policies compare it: folded words that remember where they stood."""

import functools
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from echo_firewall.verifiers.figures import Figure, Word, figures
from echo_firewall.verifiers.spelling import TRANSLITERATED, fold, fold_otherwise, sound

SHORT_CHARS = 1000

_HAN = "\u3400-\u9fff"
_KATAKANA = "\u30a1-\u30fa\u30fc\uff66-\uff9f"
_UNSPACED = f"{_HAN}\u3040-\u309f\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_VOWEL_SIGNS = "\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ecd\u3099\u309a"
_MARKS = (
    "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u00ad\u200b-\u200d\u2060"
)
_LETTER = rf"(?:[^\W_{_UNSPACED}{_KATAKANA}]|[{_MARKS}])"
_WORD = re.compile(
    r"[A-Za-z]++(?=[ ,.;:)]|$)"  # Most words, found quickly.
    r"""|[A-Za-z]{1,2}\d?(?:\+\+|[-−+⁺⁻])(?=[\s,.;:)"'])"""  # O- and Na+
    rf"|{_LETTER}+(?:(?:['’‘`´]|(?<=\d)(?:\.(?=\d)|,(?=\d{{3}}))){_LETTER}+)*(?:\+\+|[#♯♭](?!\w))?"
    rf"|[{_KATAKANA}]+|[{_UNSPACED}][{_VOWEL_SIGNS}]*|[&<>≤≥≠]|(?<=\w)\[\d+\]"
)
_CITATION = re.compile(
    r"(?<=\S)(?<!\b(?:is|be))(?<![:=])(?<!returns)(?<!prints) ?"
    r"(?:\[\^?[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,9}\]|【\d[^】]{0,80}】"
    r"|(?i:[(\[](?:see )?(?:source|extract|excerpt|passage|doc(?:ument)?|ref)s?:? ?"
    r"\d[\d, ]{0,20}[)\]]))"
    r"|(?:(?<=[a-z]{4})(?<!metres|meters)|(?<=[.,]))[¹²³⁴-⁹]{1,2}"
)
_INDEXED = re.compile(rf"(?P<code>\b[a-z_][\w.]{{0,60}}(?<=\w)(?:\[\d+\])+)|{_CITATION.pattern}")
"""The index of plugins[1] may be no citation. It is kept, but as no number."""
_ROMAN = "II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX"
_NUMERALS = {roman: str(at) for at, roman in enumerate(_ROMAN.split(), 2) if len(roman) > 1}
_SHORTENED = {"saint": "st", "mount": "mt", "doctor": "dr", "junior": "jr", "brothers": "bros"}
_MIDDLE = re.compile(r" (?:(?:[A-Z]\. ?){1,2}|[\"“][\w ]{1,20}[\"”] )")
_NO_LETTERS = re.compile(r"[\W_]+")
_RESPELT = re.compile("[aou][ea]|dj|^bros$|^[ivx]+$")

Span = tuple[int, int]


class Spelling(Enum):
    PLAIN = auto()
    JOINED = auto()
    """A second reading: "U.S." is "US", "e-mail" "email", "ü" "ue", and 3/4/2019 is in March."""
    SOUNDED = auto()
    """Only between Greek or Cyrillic and another spelling."""


def words(text: str, spelling: Spelling = Spelling.PLAIN) -> Sequence[Word]:
    """No articles, numbers in digits, and dates as day, month, year."""
    return (_short if len(text) <= SHORT_CHARS else _long)(text, spelling)


class Searchable:
    """A text in which phrases are looked up, whole words only."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._read: dict[Spelling, tuple[Sequence[Word], str]] = {}
        self._transliterated = bool(TRANSLITERATED.search(text))
        self._japanese = bool(re.search("[\u3040-\u309f]", text))

    def find(self, phrase: str, limit: int = 1) -> list[Span]:
        """Where the phrase's first occurrences start and end in the text."""
        if self._lacks_letters_of(phrase):
            return []
        spans = self._find(phrase, Spelling.PLAIN, limit)
        spans = spans or self._find(phrase, Spelling.JOINED, limit)
        spans = spans or self._with_middle_name(phrase, limit)
        foreign = TRANSLITERATED.search(phrase)
        if spans or not (foreign or self._transliterated):
            return spans
        alike = self._find(phrase, Spelling.SOUNDED, limit)
        return [span for span in alike if foreign or TRANSLITERATED.search(self.text, *span)]

    def _lacks_letters_of(self, phrase: str) -> bool:
        """A quick no, which spares reading most texts word by word."""
        if self._transliterated or not phrase.isascii():
            return False
        return any(word not in self._letters for word in _stable_words(phrase))

    @functools.cached_property
    def _letters(self) -> str:
        plain = self.text.lower() if self.text.isascii() else fold(self.text)
        return _NO_LETTERS.sub("", plain)

    def _find(self, phrase: str, spelling: Spelling, limit: int) -> list[Span]:
        if spelling not in self._read:
            self._read[spelling] = (found := words(self.text, spelling)), _line(found)
        held, line = self._read[spelling]
        said = words(phrase, spelling)
        wanted, at, first = _line(said), -1, 0
        spans: list[Span] = []
        while said and len(spans) < limit and (later := line.find(wanted, at + 1)) >= 0:
            first, at = first + line.count(" ", max(at, 0), later), later
            span = held[first].start, held[first + len(said) - 1].end
            if not self._splits_a_word(*span):
                spans.append(span)
        return spans

    def _with_middle_name(self, phrase: str, limit: int) -> list[Span]:
        """A middle initial may be missing on either side, and a nickname in the phrase."""
        names = phrase.split(maxsplit=3)
        if len(names) not in (2, 3) or not all(name[0].isupper() for name in names):
            return []
        if len(names) == 3:
            initial = re.fullmatch(r"[A-Z]\.", names.pop(1))
            return self._find(" ".join(names), Spelling.PLAIN, limit) if initial else []
        ends = dict(self._find(names[1], Spelling.PLAIN, 20))
        return [
            (start, ends[middle.end()])
            for start, end in self._find(names[0], Spelling.PLAIN, 20)
            if (middle := _MIDDLE.match(self.text, end)) and middle.end() in ends
        ][:limit]

    def _splits_a_word(self, start: int, end: int) -> bool:
        """Han has no spaces. One sign is seldom a word, and in Japanese a word starts its run."""
        joins_last = start > 0 and re.fullmatch(f"[{_HAN}]{{2}}", self.text[start - 1 : start + 1])
        joins_next = re.fullmatch(f"[{_HAN}]{{2}}", self.text[end - 1 : end + 1])
        return bool(joins_last or joins_next if end - start == 1 else joins_last and self._japanese)


@functools.lru_cache(maxsize=16)
def _stable_words(phrase: str) -> list[str]:
    """Those that every spelling keeps as they are."""
    starts = {word.start for word in words(phrase, Spelling.JOINED) if not word.figure}
    plain = (word.text for word in words(phrase) if word.start in starts and not word.figure)
    return [word for word in plain if word.isalpha() and word[3:] and not _RESPELT.search(word)]


def _line(phrase: Sequence[Word]) -> str:
    return f" {' '.join([word.text for word in phrase])} "


def _words(text: str, spelling: Spelling) -> Sequence[Word]:
    if spelling is Spelling.SOUNDED:
        return tuple(word._replace(text=sound(word.text)) for word in words(text))
    joined = spelling is Spelling.JOINED
    marks = _CITATION if joined and " " in text else _INDEXED
    bare = marks.sub(lambda mark: mark.groupdict().get("code") or " " * len(mark[0]), text) + " "
    found: list[Word] = []
    at = 0
    for figure in figures(bare, otherwise=joined):
        ranged = joined and at and bare[at : figure.start] == " to "  # "20 to 35" is 20–35
        found += [figure] if ranged else [*_split(bare, at, figure.start, joined), figure]
        at = figure.end
    found += _split(bare, at, len(bare), joined)
    found = _join(found, text) if joined else found
    articles = ("a", "an", "the")
    return tuple(w for w in found if w.text not in articles or not _is_article(w, text, joined))


_short = functools.lru_cache(maxsize=4096)(_words)  # An exam's extracts, for its second policy.
_long = functools.lru_cache(maxsize=4)(_words)


def _split(text: str, first: int, last: int, joined: bool) -> Iterator[Word]:
    for match in _WORD.finditer(text, first, last):
        raw, (start, end) = match[0], match.span()
        if raw.isascii() and raw.isalpha():
            if joined and raw in _NUMERALS:
                yield Word(_NUMERALS[raw], start, end, Figure.ORDINAL)
            else:
                yield Word(_SHORTENED.get(folded := raw.lower(), folded), start, end)
        elif folded := (fold_otherwise if joined else fold)(raw):
            if len(folded) > 1 and re.search(r"\D['’‘`´ʼ][sS]$", raw):
                yield Word(folded[:-1], start, end - 2)
                yield Word("s", end - 2, end)
            else:
                yield Word(folded, start, end)


def _join(found: list[Word], text: str) -> list[Word]:
    groups: list[list[Word]] = []
    for word in found:
        last = groups[-1][-1] if groups else None
        if last and last.end <= word.start and _belong_together(last, word, text):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [
        Word("".join(w.text for w in group), group[0].start, group[-1].end)
        if group[1:]
        else group[0]
        for group in groups
    ]


def _belong_together(left: Word, right: Word, text: str) -> bool:
    if left.text[-1].isdigit():
        return False
    gap = text[left.end : right.start]
    initials = len(left.text) == len(right.text) == 1 and gap in (".", ". ")
    return initials or gap in ("", "-", "‐", "‑")


def _is_article(word: Word, text: str, joined: bool) -> bool:
    """The A of "vitamin A" is none: without it, vitamin C would support it."""
    if word.text != "a":
        return True
    before, after = text[max(word.start - 2, 0) : word.start], text[word.end : word.end + 2]
    if not re.fullmatch(r"\s[^-–—(]", after):
        return False
    capital_within = text[word.start] == "A" and re.fullmatch(r"\w ", before)
    return not (capital_within and (joined or after[1].islower()))
