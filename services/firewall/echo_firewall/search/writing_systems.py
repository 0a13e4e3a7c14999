"""Terms for scripts other than Latin, where a word has no spaces around it or many forms.

Overlapping groups of letters find a word under any prefix or ending, with no dictionary.
"""

import unicodedata
from collections.abc import Iterator, Sequence

import regex

_KANA = r"\p{Hiragana}\p{Katakana}ー"
_CLUSTERED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNSPACED = rf"[\p{{Han}}{_KANA}{_CLUSTERED}、。，：；！？]"
"""A character of a script that puts no space between words."""

_RUN = regex.compile(
    r"(?P<han>\p{Han}+)|(?P<hiragana>\p{Hiragana}+)|(?P<katakana>[\p{Katakana}ー]+)"
    rf"|(?P<hangul>\p{{Hangul}}+)|(?P<clustered>[[{_CLUSTERED}]&&[\pL\pM]]+)"
    r"|(?P<greek>\p{Greek}+)"
    rf"|(?P<word>[[\pL\pM]--[\p{{Latin}}\p{{Common}}\p{{Han}}\p{{Hangul}}{_KANA}{_CLUSTERED}]]+)",
    regex.V1,
)
_UNWRITTEN = regex.compile(
    r"[\pM&&[\p{Hebrew}\p{Arabic}\p{Inherited}]]|[\p{Cf}ـ]|(?<=\p{Hebrew})[׳״'\"](?=\p{Hebrew})",
    regex.V1,
)
"""Vowel marks and joiners, which one writer has and the next leaves out."""
_SAME_LETTER = str.maketrans("أإآٱىیئؤةۀکךםןףץёάέήίόύώ", "اااايييوههكכמנפצеαεηιουω")
_ASKING = regex.compile(
    r"为什么|為什麼|什么|什麼|怎么|怎麼|怎样|怎樣|如何|哪[个個些里裡儿种種]?|多少|[谁誰吗嗎呢]"
    r"|อะไร|อย่างไร|ยังไง|ที่ไหน|ไหน|ไหม(?=[ ?]|$)(?<!ผ้าไหม)|เมื่อไร|เมื่อไหร่|ใคร|หรือไม่|หรือเปล่า|บ้าง"
    r"|\b(?:무엇|무슨|뭐|뭔|뭘|어디|어떤|어느|어떻게|언제|누구|누가|얼마)\w*|\B(?:인가|[하되]?나)요\b"
    r"|\b(?:ما|ماذا|لماذا|متي|اين|كيف|كم|هل|اي|من|في|الي|عن|ان|هو|هي|الذي|التي"
    r"|מה|מי|מתי|איפה|היכן|כמה|איך|למה|איזה|איזו|של|את|על|چه|كجا|چرا|چند|است|در|از|به|را|كه)\b"
)
"""Their stop words."""
_SYLLABLE = regex.compile(r"[เ-ไເ-ໄ]?\X[ะาະາ]?")
_ARTICLE = regex.compile(r"^[وف]?(?:[بك]?ال|لل)(?=..)")


def _folded(text: str) -> str:
    """One spelling for a letter's forms and for every script's digits. A power stays apart."""
    text = unicodedata.normalize("NFKC", regex.sub("[⁰¹²³⁴-⁹]+", r" \g<0>", text))
    text = regex.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0], "")), text)
    return _UNWRITTEN.sub("", text).casefold().translate(_SAME_LETTER)


def runs(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each stretch of Latin letters and digits, with the terms of the other script after it."""
    text, start = _ASKING.sub(" ", _folded(text)), 0
    for run in _RUN.finditer(text):
        yield text[start : run.start()], _terms(run.lastgroup, run[0])
        start = run.end()
    yield text[start:], []


def weight(term: str) -> float:
    """A word gives several groups of letters, and a group of hiragana is mostly grammar."""
    return 1 if term.isascii() else 0.07 if "ぁ" <= term[0] <= "ゖ" else 0.22


def is_latin(text: str) -> bool:
    """For the most part. Other scripts' letters take two bytes or more."""
    return len(text.encode(errors="replace")) <= 1.3 * len(text)


def _terms(script: str | None, run: str) -> list[str]:
    match script:
        case "han" | "clustered":
            syllables = _SYLLABLE.findall(run)
            return syllables + _groups(syllables, 2)
        case "hiragana":
            return _groups(run, 2)
        case "hangul":
            return _groups(f"<{run}", 2)
        case "greek":
            # Its groups would make an English page that quotes it look long.
            return [run[:5]]
        case _:
            return _groups(f"<{_ARTICLE.sub('', run)}>", 3)


def _groups(units: Sequence[str], size: int) -> list[str]:
    return ["".join(units[at : at + size]) for at in range(len(units) - size + 1)]
