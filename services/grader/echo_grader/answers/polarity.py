"""Answers to a question of yes or no, in any wording."""

import re

from echo_core.grader import Graded
from echo_grader.answers.grades import SEVERAL, correct, incorrect, not_attempted
from echo_grader.answers.statements import Statement, sentences
from echo_grader.answers.words import FILLER, stem, word_set, words

_GOLDS = {"yes": True, "true": True, "no": False, "false": False}
_END = r"(?= ?[,.!;:()—–-]|$| (?:it|he|she|they|there|because|since|as|but|indeed)\b)"
_LEAD = r"(?i)\W*(?:(?:well|oh|hmm|\w+ly(?=,? (?:yes|no)\b)|in [\w ]{1,20},),? |I(?:'d| "
_LEAD += r"would)? (?:say|think|believe) |(?:that|this|it|the (?:statement|claim))(?:'s| is) )*"
_SURE = "absolutely|certainly|definitely|of course|sure|indeed|probably|likely"
_NO = re.compile(
    rf"{_LEAD}(?:no|nope|nah|false|untrue|incorrect|wrong|negative|never|no way|by no means|hardly"
    rf"|unlikely|(?:(?:{_SURE}|I'm afraid) )?not(?: at all| really| true| so| correct| quite"
    rf"| exactly| the case)?|I do(?: not|n't) (?:think|believe) so){_END}"
)
_YES = re.compile(
    rf"{_LEAD}(?:yes\b(?! or)|(?:yeah|yep|yup|true|correct|right|affirmative|so|no doubt"
    rf"|without (?:a )?doubt|undoubtedly|(?P<polite>{_SURE})){_END})"
)
_SHORT = re.compile(
    r"(?i)(?:it|he|she|they|there|we|you|one) (?:\w+ly |sure )?"
    r"(?:is|are|was|were|do|does|did|has|have|ca|can|could|will|wo|would|should)(?:n't|not)?\b"
)
_NEGATION = re.compile(
    r"(?i)\b(?:not(?! only| just)|no(?! doubt| problem\b| worries)|never|cannot|neither)\b|n't"
)
_HELPERS = FILLER | word_set("can could will would should true false yes no not indeed")


def grade(question: str, gold: str, said: Statement, reply: str) -> Graded | None:
    """None if the gold is no yes or no. The band Yes, and the value False, are words like any."""
    wanted = _GOLDS.get(gold.lower().strip(" .!"))
    if wanted is None:
        return None
    if re.match(r"(?i)\W*(?:yes|no|true|false)(?: or | and |/)(?:yes|no|true|false)\b", reply):
        return incorrect(f"{SEVERAL} answers.")
    given = _polarity(question, said, reply)
    if given is None:
        if re.match(r"(?i)wh|how\b", question) or said.answer is None:
            return None
        return not_attempted("The reply says neither yes nor no.")
    if given == wanted:
        return correct("The reply gives the gold answer.")
    return incorrect("The reply says the opposite of the gold answer.")


def _polarity(question: str, said: Statement, reply: str) -> bool | None:
    claims = [said.opening, said.sentence, *sentences(said.rest)[-1:]]
    for claim in claims + [reply] * (said.answer is None and reply.count(" ") < 3):
        claim = re.sub(
            r"(?i)^(?:.*, (?=\w+,? (?:yes|no)\W*$))?(?:so|therefore|thus|overall),? ", "", claim
        )
        if _NO.match(claim):
            return False
        if (yes := _YES.match(claim)) and not (yes["polite"] and _NEGATION.search(claim)):
            return True
    asked = _topic(question.rpartition(":")[2])
    for claim in claims[:2]:
        for clause in re.split(r"[,;:] | (?:but|because|although) ", claim):
            held = asked & _topic(clause)
            if _NEGATION.search(clause) and (held or clause.count(" ") < 4):
                return bool(_NEGATION.search(question.partition(" ")[2]) and held == asked)
            short = _SHORT.match(clause)
            if (asked and held == asked) or (short and asked >= _topic(clause[short.end() :])):
                return True
    return None


def _topic(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in _HELPERS}
