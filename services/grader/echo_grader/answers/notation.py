"""One way to write powers, signs, comparisons and times of day."""

import re
import unicodedata
from functools import lru_cache

from echo_grader.answers.numerals import in_digits

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which a word is not set off by spaces, or takes its particles along."""

_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹ⁿ]+")
_SIGNS = (
    (r"\^\{([-+]?\w{1,9})\}(?!\w)|(?<=\d)\*\*(?=[-\d])", lambda power: f"^{power[1] or ''}"),
    (r"\^\{?\\circ\}?|\\degree|˚", "°"),
    (r"\^\{?(\d?[+-])\}?(?![\w(\\])", r"\1"),  # an ion's charge
    (r"≥|⩾|\\geq?\b", ">="),
    (r"≤|⩽|\\leq?\b", "<="),
    (r"≠|\\neq?\b", "!="),
    (r"\\(?:times|cdot)\b|(?<=\d) ?[·⋅] ?(?=\d)", " × "),
    (r"\\approx\b", "≈"),
    (r"(?i)\b(a|b|ab|o|rh)[ -](?:(pos(?:itive)?|plus)|neg(?:ative)?|minus)\b(?! [a-z]\b| \d)"
     r"(?:(?<!a positive)(?<!a negative)(?<!a plus)|(?! [a-z]))",
     lambda sign: sign[1] + "-+"[bool(sign[2])]),
    (r"(?i)\b([a-g])(?:[ -]sharp\b(?:(?<!a sharp)|(?= m[ai]|\W*$))|♯)", r"\1#"),
    (r"(?i)\b([a-g])[ -]flat\b(?:(?<!a flat)|(?= m[ai]|\W*$))", r"\1♭"),
    (r"(?i)\bc plus plus\b", "C++"),
    (rf"(?<=[{UNSPACED}])(?=[A-Za-z\d])|(?<=[A-Za-z\d])(?=[{UNSPACED}])|  +", " "),
)  # fmt: skip
_SIGN = re.compile(r"(?i)[^ -~]|[\\^*]|pos|neg|plus|minus|sharp|flat")
_CLOCK = re.compile(
    r"(?i)(?<![\w:.])(?:(?:a )?(?P<gap>quarter|half|\d\d?)(?: minutes)? (?P<way>past|to) )?"
    r"(?P<hour>[01]?\d|2[0-3])(?:[:.h ](?P<minute>[0-5]\d))?(?::00|(?P<second>:\d\d))?(?: o'clock)?"
    r" ?(?:(?P<half>[ap])\.? ?m\b(?:\.(?= [a-z]|$))?|in the (?P<early>morning)"
    r"|in the (?:afternoon|evening)|at night|(?P<edge>noon|midnight))"
    r"|\b(?P<alone>noon|midday|midnight)\b(?! [A-Z])"
)
_SAME_TIME = re.compile(r"\b([012]\d)(?:h|:(?=\d\d:00\b))(\d\d)(?::00)?\b")
_CLOCK_WORD = re.compile(r"(?i)[\d ][ap]\.? ?m\b|morning|noon|midday|evening|night")
_ABOVE = r"(?:(?:more|greater|higher|larger|bigger) than|over|above|exceed(?:s|ing)?)"
_BELOW = r"(?:(?:less|fewer|lower|smaller) than|under|below)"
_COMPARISONS = {
    ">=": rf"{_ABOVE} or equal to|at least|(?:no|not) {_BELOW}",
    "<=": rf"{_BELOW} or equal to|at most|up to|(?:no|not) {_ABOVE}",
    ">": _ABOVE,
    "<": _BELOW,
    "!=": "not equal(?: to)?",
}
_COMPARED = re.compile(
    r"(?i)\b(?:is |be )?(?:" + "|".join(f"({said})" for said in _COMPARISONS.values()) + r")\b"
)


@lru_cache(maxsize=256)
def canonical(text: str) -> str:
    """10⁵ is 10^5, 2½ is 2 1/2, O negative is O-, and 6.45 p.m. is 18:45."""
    if not text.isascii():
        text = _RAISED.sub(r"^\g<0>", re.sub("(?=[¼-¾⅐-⅞])", " ", text.replace("º", "°")))
        text = unicodedata.normalize("NFKC", text.replace("™", "")).strip()
        text = text.replace("−", "-").replace("⁄", "/")
        text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
    if "0s" in text:
        text = re.sub(r"(?<=\bthe )'?(?=[2-9]0s\b)", "19", text)
    if _SIGN.search(text):
        for pattern, replacement in _SIGNS:
            text = re.sub(pattern, replacement, text)
    text = _SAME_TIME.sub(r"\1:\2", text)
    if _CLOCK_WORD.search(text):
        timed, count = _CLOCK.subn(_on_the_24_hour_clock, in_digits(text))
        text = timed if count else text
    return text


def in_symbols(text: str) -> str:
    """ "Is at least 5" as ">= 5"."""
    return _COMPARED.sub(lambda said: list(_COMPARISONS)[(said.lastindex or 1) - 1], text)


def _on_the_24_hour_clock(time: re.Match[str]) -> str:
    if time["alone"]:
        in_a_title = time[0].istitle() and time.string.strip(" .") != time[0]
        return time[0] if in_a_title else "00:00" if "night" in time[0] else "12:00"
    early = time["early"] or (time["half"] or time["edge"] or "p")[0] in "aAmM"
    minutes = (int(time["hour"]) % 12 + (0 if early else 12)) * 60 + int(time["minute"] or 0)
    gap = {"quarter": "15", "half": "30"}.get((time["gap"] or "0").lower(), time["gap"] or "0")
    if time["way"] == "to" and time["gap"].isdigit() and "minutes" not in time[0]:
        return f"{gap} to {minutes // 60:02}:{minutes % 60:02}"  # from 9 to 5 pm
    minutes = (minutes + int(gap) * (-1 if time["way"] == "to" else 1)) % 1440
    return f"{minutes // 60:02}:{minutes % 60:02}{time['second'] or ''}"
