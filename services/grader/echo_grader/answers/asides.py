"""A passing mention is no answer: "Sydney, three hours from Canberra" gives Sydney."""

import re

from echo_grader.answers.statements import LINKS, sentences
from echo_grader.answers.words import stem, words

_CONCESSION = re.compile(
    r"(?i)^(?:(?:even |al)?though|while|whereas|despite|after|unlike|apart from)\b[^,]{1,120}, "
)
_APART = (
    r"(?:near|than|(?:follow|preced|succeed)ed by|ahead of|behind|(?:next|close) to|far from"
    r"|(?:north|south|east|west) of|(?:beat|defeat|replac|succeed|overtak|surpass)ing"
    r"|(?:miles|km|kilomet\w+|hours?|minutes|drive|away) from|(?:friend|rival|contemporary) of)"
)
_ASIDE = re.compile(
    r"[,;] (?![A-Z\"'])| [–—-] |—| \((?=(?:[^() ]+ ){2})|; |\n"
    r"|(?:,| and) (?=(?:[A-Z]\w+ ){1,3}(?:is|was|lies|has|had|came)\b)"
    rf"| (?=(?:which|who|whose|while|whereas|(?:al)?though|because|but|after|before|{_APART}"
    r"|and (?:it|lies|is|was))\b)"
)
_SAME_THING = re.compile(
    r"(?i)\W*(?:(?:[\w']+ ){0,3}(?:(?:also|better|commonly|otherwise) (?:known|called)|known as"
    r"|name|referred|born|abbreviat\w+|short for|stands|mean(?:s|ing)|specific\w*|precisely"
    r"|particularly|especially|played by|includ\w+|located|situated|spel[lt]\w*|part of)\b"
    r"|(?:or|and(?! (?:it|lies|is|was))|aka|a\.k\.a|i\.e|that is|namely|now|formerly|officially"
    r"|in|on|at|with(?! (?:(?-i:[A-Z])\w+ ){1,2}(?:a|second|\w+ing)\b)|along with|as well as"
    r"|such as|featuring|\d{4})\b)"
)
_VERB = re.compile(r"(?:is|are|was|were|has|have|had|wrote|won|sang|plays|[a-z]{3,}ed|[a-z]+ten)")


def without_asides(question: str, gold: str, text: str) -> str:
    """Where the text opens with a whole answer of the gold's kind, what only goes with that."""
    head, *asides = _ASIDE.split(_CONCESSION.sub("", "\n".join(sentences(text))))
    asked = set(map(stem, words(question)))
    if not _is_whole_answer(head, gold, asked):
        return text
    plainly = " ".join(word for word in question.split() if word.islower())
    unmet = set(map(stem, set(words(plainly)) - LINKS)) - set(map(stem, words(head)))
    only_a_subject = not any(map(_VERB.fullmatch, head.split())) and head.count(" ") > 3
    kept = [head]
    for aside in asides:
        to_the_point = unmet.intersection(map(stem, words(aside))) or _SAME_THING.match(aside)
        if (to_the_point or only_a_subject) and not re.search(rf"\b{_APART}\b", aside):
            kept.append(aside)
    return ", ".join(kept)


def _is_whole_answer(head: str, gold: str, asked: set[str]) -> bool:
    """Whether all that the clause adds to the question is one name, term or figure."""
    parts = head.split()
    new = [
        at
        for at, part in enumerate(parts)
        if set(map(stem, set(words(part)) - LINKS)) - asked and not _VERB.fullmatch(part)
    ]
    if not new or new[-1] - new[0] > 3 or re.search(r", | and ", gold):
        return False
    given = [parts[at].strip("\"'.") for at in new]
    if re.search(r"\d", gold):
        figure = re.sub(r"\d", "0", " ".join(words(given[0])))
        return gold[0].isdigit() and figure[:1] == "0" and (figure == "0000") == (len(gold) == 4)
    if gold.islower():
        return new[-1] - new[0] <= gold.count(" ") and new[-1] == len(parts) - 1 and new[0] > 0
    ends = not parts[new[-1] + 1 :] or parts[new[-1] + 1].islower()  # not "Chicago" in its "Cubs"
    return ends and all(part[:1].isupper() for part in given)
