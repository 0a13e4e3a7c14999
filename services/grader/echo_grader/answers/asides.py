"""A passing mention is no answer: "Sydney, three hours from Canberra" gives Sydney."""

import re

from echo_grader.answers.statements import LINKS, VAGUE, sentences
from echo_grader.answers.words import stem, without_names, words

_CONCESSION = re.compile(
    r"(?i)^(?:(?:even |al)?though|while|whereas|despite|unlike|apart from)\b[^,]{1,120}, "
)
_LEAD_IN = re.compile(
    r"(?i)(?:(?:after|during|as of|according to|based on|for|since|if)\b[^,]{1,120}"
    r"|(?:in|on|at) [^,]{1,80}(?=, (?:the|it|s?he|they|(?-i:[A-Z])\w*) )"
    r"|\w{3,}ly|today|however|yes|no), "
)
_APART = (
    r"(?:near|than|(?:follow|preced|succeed)ed by|ahead of|behind|(?:next|close) to|far from"
    r"|(?:north|south|east|west) of|(?:beat|defeat|replac|succeed|overtak|surpass)ing"
    r"|(?:miles|km|kilomet\w+|hours?|minutes|drive|away) from|(?:friend|rival|contemporary) of)"
)
_GOES_ON = r"later|then|(?:[a-z]{3,}ed|ends|closes|finishes) (?:to|at|in)"
_ASIDE = re.compile(
    r"[,;] (?:(?![A-Z\"'])|(?=\w+'s [a-z]))| [–—-] |—| \((?=(?:[^() ]+ ){2})|; |\n"
    r"|(?:,| and) (?=(?:[A-Z]\w+ ){1,3}(?:is|was|lies|has|had|came)\b)"
    rf"| (?=(?:which|who|whose|while|whereas|(?:al)?though|because|but|after|before|{_APART}"
    rf"|and (?:it|lies|is|was(?! \w+ by)|{_GOES_ON}))\b)"
)
_SAME_THING = re.compile(
    r"(?i)\W*(?:(?:[\w']+ ){0,3}(?:(?:also|better|commonly|otherwise) (?:known|called)|known as"
    r"|name|referred|born|abbreviat\w+|short for|stands|mean(?:s|ing)|specific\w*|precisely"
    r"|particularly|especially|played by|includ\w+|located|situated|spel[lt]\w*|part of)\b"
    rf"|(?:or|and(?! (?:(?-i:[A-Z])\w+ ){{0,3}}(?:it|lies|is|was|{_GOES_ON})\b)"
    r"|aka|a\.k\.a|i\.e|that is|namely|now|formerly|officially"
    r"|in|on|at|with(?! (?:(?-i:[A-Z])\w+ ){1,2}(?:a|second|\w+ing)\b)|along with|as well as"
    r"|such as|featuring|[\w ]+ in \w+(?=\))|\d{4})\b)"
)
_ADDS = re.compile(r"\b(?:also \w+(?:ed|en|ung) by|[Oo]thers include)\b")
_VERB = re.compile(r"(?:is|are|was|were|has|have|had|wrote|won|sang|plays|[a-z]{3,}ed|[a-z]+ten)")


def without_asides(question: str, gold: str, text: str) -> str:
    """Where the text opens with a whole answer of the gold's kind, what only goes with that."""
    if re.search(rf"\b{_APART}\b", gold):
        return text
    asked = set(map(stem, words(question)))
    lines = _CONCESSION.sub("", "\n".join(sentences(text)))
    if not re.search("beat|defeat|replac|succe", question):
        lines = re.sub(r"\b(?:beats?|defeat(?:s|ed)|replaced)(?= (?:the )?[A-Z])", "beating", lines)
    lead = found[0] if (found := _LEAD_IN.match(lines)) else ""
    lines = lines.removeprefix(lead)
    head, *asides = _ASIDE.split(lines)
    tail = lines[len(head) :]
    ranked = 0 < len(words(head)) <= 2 and re.match(rf", {_APART}", tail)
    if not ranked and (VAGUE.search(head) or not _is_whole_answer(head, gold, asked)):
        return text
    unmet = _unlinked(without_names(question)) - set(map(stem, words(head)))
    goes_on = head.count(" ") > 3 or re.match(rf".*?[,)] {_VERB.pattern} ", tail)
    only_a_subject = goes_on and not any(map(_VERB.fullmatch, head.split()))
    kept, attached = [head], True
    for aside in asides:
        attached = (attached and bool(_SAME_THING.match(aside))) or kept[-1] == "Specifically"
        held = unmet.intersection(map(stem, words(aside)))
        to_the_point = attached or only_a_subject or held or _ADDS.search(aside)
        if to_the_point and not re.search(rf"\b{_APART}\b", aside):
            kept.append(aside)
    return lead + ", ".join(kept)


def _unlinked(text: str) -> set[str]:
    """The stems of all but the words that only link others."""
    return set(map(stem, set(words(text)) - LINKS))


def _is_whole_answer(head: str, gold: str, asked: set[str]) -> bool:
    """Whether the clause adds one name, term or figure to the question, and little else."""
    parts = head.split()
    new = [
        at for at, part in enumerate(parts) if _unlinked(part) - asked and not _VERB.fullmatch(part)
    ]
    if not new or re.search(r", | and ", gold):
        return False
    if re.search(r"\d", gold):
        figure = re.sub(r"\d", "0", " ".join(words(parts[new[0]])))
        is_year = bool(re.fullmatch(r"(?:the )?\d{4}s?", gold))
        both_figures = (is_year or gold[0].isdigit()) and figure[:1] == "0"
        return both_figures and (figure == "0000") == is_year and new[-1] - new[0] <= 3
    spare = len(parts) // 6
    if new[-1] == len(parts) - 1 and re.search(r"\b(?:is|was) (?:the )?[a-z]+\.?$", head):
        return len(new) <= 1 + spare
    name = [at for at in new if parts[at].lstrip("\"'")[:1].isupper()]
    name = [at for at in name if name[-1] - at <= 3]
    if gold.islower() or not name or len(new) - len(name) > spare:
        return False
    described = not {"a", "an"}.isdisjoint(parts[max(name[0] - 3, 0) : name[0]])
    is_agent = "by" in parts[name[0] - 1 : name[0]]
    if described or (is_agent and asked.isdisjoint(("who", "whom", "by"))):
        return False  # "is a former American player", or an agent where none is asked for
    before, after = ["", *parts][name[0]], [*parts, "is"][name[-1] + 1]
    # "Abbott" and "Chicago" only complete the question's "Ashley" and "Cubs".
    completes = len(name) == 1 and name[0] > 0 and before.istitle() and before.lower() not in LINKS
    goes_on = after in LINKS or _VERB.fullmatch(after) or (after.islower() and stem(after) in asked)
    return not completes and bool(goes_on)
