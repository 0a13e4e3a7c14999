"""Whether a reply names the person that the gold names, in another form."""

import re
from itertools import product

from echo_grader.answers.spelling import alike, sounds_alike
from echo_grader.answers.words import FILLER, INSTITUTIONS, TITLES, content, word_set, words

_PERSON = re.compile(
    r"(?i)\b(?:who|whom|whose|surname|person|individual|man|woman|wife|husband|father|mother|son"
    r"|daughter|act(?:or|ress)|\w{3,}(?:ist|ian)|author|writer|poet|singer|player|president"
    r"|minister|director|composer|painter|architect|leader|winner|coach|judge|premier|mayor|host"
    r"|lady|founder|governor|identity|character|(?:last|full|real) name of)\b"
)
_WHOLE = re.compile(r"(?i)\b(?:full|first|complete|birth|real|middle)\b.{0,10} name")
_ROLES = TITLES | word_set(
    "senator premier president prime minister governor general captain colonel judge justice "
    "rev reverend lord lady doctor actor actress singer author coach director"
)
_SHORT_FORMS = {
    "bill": "will",
    "bob": "robert",
    "dick": "richard",
    "jim": "james",
    "joe": "joseph",
    "mike": "michael",
    "ted": "edward",
    "tom": "thomas",
    "tony": "anthony",
    "dave": "david",
    "steve": "stephen",
    "nick": "nicholas",
    "andy": "andrew",
    "liz": "elizabeth",
    "chuck": "charles",
    "jack": "jacqueline",
}
_NAME = re.compile(
    r"(?:[^\W\da-z][\w'-]*\.? ?|(?:de|da|di|del|la|le|van|von|der|al|bin) |[\"'(][\w ]+[\"')] )+"
)


def is_asked(question: str) -> bool:
    return bool(_PERSON.search(question))


def is_role(word: str) -> bool:
    return word.lower() in _ROLES or word in ("band", "group") or is_asked(word)


def same_person(question: str, gold: str, answer: str) -> bool:
    """The surname is right, and no given name is wrong."""
    name = [word for word in words(gold) if word not in _ROLES]
    proper = all(part[0].isupper() or len(part) <= 3 for part in re.findall(r"\w+", gold))
    if not (proper and 2 <= len(name) <= 6 and is_asked(question)) or name[0] == "the":
        return False
    if re.search(r"\band\b|[&,;(]", gold) or INSTITUTIONS & set(name) or name[-1][0].isdigit():
        return False
    ends = product((name[0], name[-1]), set(words(answer)))
    if not any(alike(part, word, name=True) for part, word in ends):
        return False
    asked = set(words(question))
    prose = answer.count(" ") > 3
    mentions = _NAME.findall(answer) if prose else [answer]
    stranger = False
    for mention in mentions:
        said = [word for word in words(mention) if word not in _ROLES]
        said = [word for word in said if word not in FILLER or len(word) < 2]
        surname = next((n for n, word in enumerate(said) if alike(name[-1], word, name=True)), None)
        if surname is None:
            if len(name) > 2 and said == name[:2] and len(name[1]) > 1 and set(said) - asked:
                return True
        elif _given_names_fit(said[:surname], name[:-1]):
            if set(said) - asked:
                return True
        elif name[-1] in asked or (surname and (prose or set(said[:surname]) - asked)):
            stranger = True
        elif not stranger and not _WHOLE.search(question) and name[-1] in content(mention):
            return surname == len(said) - 1
    return False


def _given_names_fit(said: list[str], right: list[str]) -> bool:
    if not said:
        return False
    if said[-1] == "".join(part[0] for part in right):
        return True
    fitting = [word for word in said if any(_shortens(word, part) for part in right)]
    if len(right) == 1:
        return bool(fitting)
    initial = _shortens(said[0], right[0]) and len(said[-1]) > 1 and said[-1][:3] == right[-1][:3]
    return initial or said[-1] in fitting


def _shortens(one: str, other: str) -> bool:
    if (alike if len(one) > 5 else sounds_alike)(one, other, name=True):
        return True
    for short, full in ((one, other), (other, one)):
        pet = re.sub(r"(?<=\w{4})(?:y|ie)$", "", short)
        for stem in (short, pet, re.sub(r"(.)\1$", r"\1", pet)):
            if full.startswith((stem, _SHORT_FORMS.get(stem, stem))):
                return True
    return False
