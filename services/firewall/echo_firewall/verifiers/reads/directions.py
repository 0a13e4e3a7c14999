"""Small words that turn an answer round: before or after, over or under, up or down."""

import re

MAX_BOUND_CHARS = 30
"""A bound further into an answer is about something else."""
_BOUNDS = (
    (
        r"over|above|(?<!no )(?:more|greater|higher|longer) than|at least|no (?:less|fewer) than",
        r"under|below|(?<!no )(?:less|fewer|lower|shorter) than|at most|up to|no more than",
    ),
    (r"before|prior to|earlier than", r"after|later than"),
)
_OTHERS = (
    (r"up(?! to)|rose|rise[ns]?|grew|increased?", r"down|fell|fall(?:s|en)?|decreased?|dropped"),
    (r"inside|indoors", r"outside|outdoors"),
    (r"(?:business|working) days?", r"calendar days?"),
)


def turned(said: str, evidence: str, question: str) -> str | None:
    """Words that the evidence has the opposite of, or a bound that it does not set."""

    def has(pattern: str, text: str, then: str = "") -> re.Match[str] | None:
        return re.search(rf"(?i)\b(?:{pattern})\b{then}", text)

    for pair in (*_BOUNDS, *_OTHERS):
        for own, other in (pair, pair[::-1]):
            found = has(own, said)
            if not found or has(own, evidence) or has(own, question) or has(other, said):
                continue
            is_bound = pair in _BOUNDS and has(own, said[:MAX_BOUND_CHARS], r" \D{0,2}\d")
            if has(other, evidence) or is_bound:
                return found[0]
    return None
