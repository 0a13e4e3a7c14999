"""Questions that ask for a yes or a no."""

import re

QUESTION_CHARS = 600
"""Of a longer question, the end is read."""

_AUXILIARY = "is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must|may"
_POLAR = re.compile(
    r"(?i)(?:yes or no[:,] )?(?:(?P<context>(?:in|on|at|as of|under|for|if|according to) [^,?]+, )?"
    rf"(?P<verb>{_AUXILIARY}) (?:it true that )?|true or false[:,?] )(?P<rest>.+)"
)
_INSTRUCTION = re.compile(
    r"(?i)[,.?\s(]+(?:(?:please )?(?:answer|reply|say)(?: only| with)* )?"
    r"(?:yes(?: or |/)no|true(?: or |/)false|or not)\W*$"
)
_OPEN = re.compile(r"(?i)^you (?:\w+ ){1,2}(?:me|the|wh\w+|how)\b|\bor\b")
"""A polite request, or a choice."""


def as_statement(question: str, subject: str = "People") -> str | None:
    """What a yes would affirm, or None for any other question. `subject` stands for "I" or "you".

    The grammar is rough. An entailment model does not mind that, but finds no claim in a question.
    """
    asked = _INSTRUCTION.sub("", " ".join(question[-QUESTION_CHARS:].split()))
    last = re.split(r"(?<=[a-z\d]{3}[.!]) (?=[A-Z])", asked)[-1]
    if not (found := _POLAR.fullmatch(last.rstrip("?. "))) or _OPEN.search(found["rest"]):
        return None
    rest = re.sub(r"(?i)^there\b", f"There {(found['verb'] or '').lower()}", found["rest"])
    rest = re.sub(r"(?i)^(?:I|we|you)\b", f"{subject} {(found['verb'] or '').lower()}", rest)
    return f"{found['context'] or ''}{rest}."
