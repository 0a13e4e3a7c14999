"""From a raw reply to plain text, and to the answer that it marks as final."""

import re

from echo_core import thoughts

WINDOW_CHARS = 3000
"""How much text the rules weigh once the answer has been located."""

_TYPOGRAPHY = str.maketrans("’‘ʼ´“”„−‐‑\t", "''''\"\"\"--- ", "\u200b\ufeff\u00ad\r")
_SIGNS = "[]<>*_\\$#"
_STAND_INS = "".join(chr(0xFDD0 + n) for n in range(len(_SIGNS)))
"""Characters that Unicode never assigns. They hide code from the rewrites."""
_HIDE, _SHOW = str.maketrans(_SIGNS, _STAND_INS), str.maketrans(_STAND_INS, _SIGNS, "`")
_CODE = re.compile(r"(?<!`)`[^`\n]{1,200}`(?!`)")
_BRACED = r"\{(" + r"(?:[^{}]++|\{" * 6 + r"[^{}]*+" + r"\}){0,100}+" * 6 + r")\}"
_SOURCE = r"(?:source|extract|excerpt|passage|document|doc|snippet|reference|ref|context)s?"
_PLACES = r"#?\[?\d{1,3}\]?(?:(?:, ?| and |[-–])\[?\d{1,3}\]?){0,9}"
_NO_CITATION = (
    r"(?:^|[:=] ?|\b(?:is|are|be|get|(?:return|print|give|output|yield|equal)s?|list|array"
    r"|interval) )\[[\d, ]{1,99}\]|\b(?:[a-z]|[a-z]\w{0,40}[_.][a-z]\w{0,40})(?:\[\d+\])+"
    r"|^[a-z]\w{0,40}\[\d+\]$|\\sqrt\[\d+\]"
)
_CITATION = (
    rf" ?(?:\[\^?(?!0){_PLACES}\^?\]|【\d[^】]{{0,80}}】"
    rf"|(?i:[(\[](?:see |from |per )?(?:{_SOURCE}|cite|pp?|pages?)[.:]? ?{_PLACES}[)\]]))"
    r"|(?:(?<=[a-z]{4})(?<!metres|meters)(?<!feet)|(?<=[.,]))[¹²³⁴-⁹]{1,2}"
)
# By hand: markdown-it-py reads 2*3*4 as 234, which garbles 233 of GSM8K's 1,319 solutions.
_REWRITES = (
    (r"[^\S\n]+", " "),
    (r"(?<!\d)\*\*([^*]{1,2000}(?:\*[^*]{1,200}){0,4}?)\*\*", r"\1"),
    (r"~~[^~\n]{1,200}~~|(?is:(?<=\S)\n+\W{0,4}(?:sources|references|citations)\W{0,4}\n.*)", ""),
    (r"\b__(?![a-z_]+__)([^_\n]{1,200})__\b", r"\1"),
    (r"(?<![\w*])([*_])(?=[^\s.])([^*_\n]{1,200})\1(?![\w*])", r"\2"),
    (r"(?<!\\)\\[()\[\]]|\$\$|\\(?:left|right|displaystyle)\b", ""),
    (r"(?<![\w\\])\$(?=\S)([^$\n]{1,300})(?<![\s\\])\$(?!\d)", r"\1"),
    (r"\{,\}|(?<=\d)\\[,!] ?(?=\d{3})", ","),
    (r"(?<!\\)\\[,!; ]", " "),
    (r"\\(?:text(?:bf|it|rm|tt)?|math(?:bf|rm|it)|mbox)" + _BRACED, r"\1"),
    (r"(?<![/^])\\[dt]?frac\{(\d{1,40})\}\{(\d{1,40})\}(?![\w\\(^]| \\| [a-z]\b)", r" \1/\2"),
    (r"(?<![\w})])- (?=\d+/)", "-"),
    (r"\\(?:boxed|fbox) ?" + _BRACED, "\nAnswer: \\1\n"),
    (r"\\([$%&#])", r"\1"),
    (r"(?i)<(?:final_?)?answer>(?! (?:tag|element))", "\nAnswer: "),
    (r"(?i)</(?:final_?)?answer>|<br ?/?>(?=\w)", "\n"),
    (r"<sup>([-+]?\w{1,9})</sup>", r"^{\1}"),
    (r"(?is)<(b|i|em|strong|p|u|code|sub|sup|result|output)>([^ ].{0,2000}?)</\1>", r"\2"),
    (r"(?s)<\|(?:im_start|start_header_id)\|> ?user.*|<\|\w{1,30}\|>|</s>\Z", ""),
    (r"\[(?:\[?\d{1,2}\]?|([^\[\]\n]{1,200}))\]\(http[^()\s]{1,500}\)", r"\1"),
    (rf"(?m)({_NO_CITATION})|{_CITATION}|^(?i:{_SOURCE}: ?{_PLACES})\.?$", r"\1"),
    (rf"(?i)\b((?:to|in|per|see) {_SOURCE}|{_SOURCE}(?= \d+ (?:say|state|show)s)) {_PLACES}",
     r"\1"),
    (r"(?m)^ ?#### ?(?=[-$]?\d[\d,.]{0,40} ?$)", "Answer: "),
    (r"(?m)^ ?(?:#{1,6}|[*•]|[->](?= \D)) ", ""),
    (r"""(?i)(["'])(?:(?:final_?)?answer|choice)\1 ?: ?"""
     r"""(?:null|("(?:[^"\\]|\\.)*+"|'[^']*+'|[\w.-]+))""", "\nAnswer: \\2\n"),
    (r" ?\n[\s]*", "\n"),
    (r"  +", " "),
)  # fmt: skip
_MARKUP = re.compile(r"""[\\{<>$\[#*_•`~【¹²³⁴-⁹]|[^\S ]|  |["'] ?:|^ ?- |[a-z.:] \d+[), ]""")
"""Text without any of these needs no rewriting."""
_GLUED = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=\b(?:in|on|is|of))(?=\d)|(?<=\d{4})(?=[a-z]{2})")
_FOOTNOTED_YEAR = re.compile(r"(?<=[ –-])(1\d{3}|20[0-3]\d)[1-9]{1,3}(?=\.(?!\d)|, |$)")
_LABEL = re.compile(
    r"(?:(?:^|(?<=[.!?,;{\"]) ?)(?:(?:the|my|so|short|correct|best|exact) ){0,2}|\b(?=final ))"
    r"(?:final )?answer ?[:=：]\s?|^(?:final )?answer(?:\n| [-–—] )|答案[是为：:]",
    re.I | re.M,
)
_PHRASE = re.compile(
    r"\b(?:answer(?: to (?:the|your|this) question)?|(?:correct|best|right) (?:option|choice|one))"
    r" (?:is|was|would be|must be|should be)\b ?:?\s?",
    re.I,
)


def plain(reply: str) -> str:
    """The reply without its thinking, citations, Markdown and typographic variants. Code stays."""
    if reply.isascii() and not _MARKUP.search(reply) and not thoughts.CLOSES.search(reply):
        return reply.strip()
    text = _CODE.sub(lambda code: code[0].translate(_HIDE), reply)
    text = thoughts.after_the_last(text).translate(_TYPOGRAPHY).strip()
    if _MARKUP.search(text):
        for pattern, replacement in _REWRITES:
            text = re.sub(pattern, replacement, text)
    return text.translate(_SHOW).strip()


def unglued(text: str, *, years: bool) -> str:
    """Prose copied from a page loses spaces and gains footnotes: "wasLisbon in 19211."."""
    text = _GLUED.sub(" ", text)
    return _FOOTNOTED_YEAR.sub(r"\1", text) if years else text


def marked(text: str) -> list[str]:
    """The lines after each `Answer:`, last first, and then those after each "the answer is"."""
    found: list[str] = []
    if not re.search("(?i)answer|option|choice|one is|答案", text):
        return found
    for pattern in (_LABEL, _PHRASE):
        for match in reversed(list(pattern.finditer(text))[-20:]):
            line = text[match.end() : match.end() + WINDOW_CHARS].lstrip().partition("\n")[0]
            if re.search(r"\w|^[-+/%^&|<>=!~@]{1,3}$", line) and not _LABEL.match(line):
                found.append(line)
    return found
