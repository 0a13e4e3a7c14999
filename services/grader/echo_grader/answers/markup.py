"""From a raw reply to plain text, and to the answer that it marks as final."""

import re

from echo_core import thoughts

WINDOW_CHARS = 3000
"""How much text the rules weigh once the answer has been located."""

_TYPOGRAPHY = str.maketrans("’‘ʼ´“”„−‐‑\t", "''''\"\"\"--- ", "\u200b\ufeff\u00ad`\r")
_BRACED = r"\{((?:[^{}]|\{[^{}]{0,200}\}){0,500})\}"
# By hand: markdown-it-py reads 2*3*4 as 234, which garbles 233 of GSM8K's 1,319 solutions.
_REWRITES = (
    (r"[^\S\n]+", " "),
    (r"\{,\}", ","),
    (r"(?<=\d)\\[,!] ?(?=\d{3})", ","),
    (r"\\[,!; ]", " "),
    (r"\\[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}", r"\1/\2"),
    (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm|it)|mbox)" + _BRACED, r"\1"),
    (r"\\(?:boxed|fbox) ?" + _BRACED, "\nAnswer: \\1\n"),
    (r"(?i)<answer>", "\nAnswer: "),
    (r"(?i)</answer>|<br ?/?>", "\n"),
    (r"(?i)</?(?:b|i|em|strong|p|u|code)>|<\|\w{1,30}\|>|</s>", ""),
    (r"\\[()\[\]]|\$\$|\\left|\\right", ""),
    (r"\\([$%&])", r"\1"),
    (r"(?<!\w)\$([\w.,/+-]{1,40})\$(?!\d)", r"\1"),
    (r"\[([^\[\]\n]{1,200})\]\(http[^()\s]{1,500}\)", r"\1"),
    (r"(?<=\S) ?\[\^?\d{1,2}\^?\]", ""),
    (r"(?m)^ ?#### ?(?=[-$]?\d[\d,.]{0,40} ?$)", "Answer: "),
    (r"(?m)^ ?(?:#{1,6}|[>*•]|-(?= \D)) ", ""),
    (r"\*\*|__", ""),
    (r"(?<![\w*])[*_](?=\S)([^*_\n]{1,200})[*_](?!\w)", r"\1"),
    (r"(?i)(?<=answer)\" ?:", ":"),
    (r" ?\n[\s]*", "\n"),
    (r"  +", " "),
)
_MARKUP = re.compile(r"[\\{<>$\[#*_•`]|[^\S ]|  |\" ?:|^ ?- ")
"""Text without any of these needs no rewriting."""
_GLUED = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=\b(?:in|on|is|of))(?=\d)|(?<=\d{4})(?=[a-z]{2})")
_FOOTNOTED_YEAR = re.compile(r"(?<=[ –-])(1\d{3}|20[0-3]\d)[1-9]{1,3}(?=\.(?!\d)|, |$)")
_LABEL = re.compile(
    r"(?:(?:^|(?<=[.!?,;{\"]) ?)(?:(?:the|my|so|short|correct|best|exact) ){0,2}|\b(?=final ))"
    r"(?:final )?answer ?[:=：]\s?",
    re.I | re.M,
)
_PHRASE = re.compile(
    r"\b(?:answer(?: to (?:the|your|this) question)?|(?:correct|best|right) (?:option|choice))"
    r" (?:is|was|would be|must be|should be)\b ?:?\s?",
    re.I,
)


def plain(reply: str) -> str:
    """The reply without its thinking, Markdown, LaTeX and typographic variants."""
    if len(reply) < WINDOW_CHARS and reply.isascii() and not _MARKUP.search(reply):
        return reply.strip()
    text = thoughts.OPENS.split(thoughts.CLOSES.split(reply)[-1])[0].translate(_TYPOGRAPHY)
    if len(text) > 4 * WINDOW_CHARS:
        text = " ".join(filter(None, text.split(" ")))
        text = f"{text[:WINDOW_CHARS]}\n{text[WINDOW_CHARS:][-3 * WINDOW_CHARS :]}"
    if _MARKUP.search(text):
        for pattern, replacement in _REWRITES:
            text = re.sub(pattern, replacement, text)
    return text.strip()


def unglued(text: str, *, years: bool) -> str:
    """Prose copied from a page loses spaces and gains footnotes: "wasLisbon in 19211."."""
    text = _GLUED.sub(" ", text)
    return _FOOTNOTED_YEAR.sub(r"\1", text) if years else text


def marked(text: str) -> list[str]:
    """The lines after each `Answer:`, last first, and then those after each "the answer is"."""
    found: list[str] = []
    if not re.search("(?i)answer|option|choice", text):
        return found
    for pattern in (_LABEL, _PHRASE):
        for match in reversed(list(pattern.finditer(text))[-20:]):
            line = text[match.end() : match.end() + WINDOW_CHARS].lstrip().partition("\n")[0]
            if re.search(r"\w", line) and not _LABEL.match(line):
                found.append(line)
    return found
