"""The shorter and other ways to say a gold answer."""

import re
from functools import lru_cache

from echo_grader.answers.people import is_role
from echo_grader.answers.words import content, words

_ASKS_FOR_LAND = re.compile(r"(?i)\b(?:who|nationality|origin\w*|come from)\b")
_LANDS = """Britain British, England English, Scotland Scottish Scots, Wales Welsh, Ireland Irish,
    France French, Spain Spanish, Portugal Portuguese, Italy Italian, Greece Greek, Sweden Swedish,
    Netherlands Dutch, Denmark Danish, Poland Polish, China Chinese, Japan Japanese"""
_PEOPLES = {name: tuple(land.split()) for land in _LANDS.split(",") for name in land.split()}
_NAME = r"(?:[A-Z]\S++ ?){1,6}$"
_SPARE = (
    r"(?<=\w) \"[^\"]+\"(?= \w)",  # a nickname
    r"(?<=\w\w) (?:[A-Z]\.){1,2}[A-Z]\.?$",  # a degree
    r"^(?:[Tt]he )?(?:Republic|Kingdom) of (?!China|the Congo)| n[ée]e .*",
    rf"(?<=[a-z]) as {_NAME}| or (?:older|more|above)$",
)


@lru_cache(maxsize=1024)
def forms(question: str, gold: str) -> tuple[str, ...]:
    if time := re.fullmatch(r"([1-9]\d?):(\d\d?)", gold):  # a duration, ratio or hour of any half
        later = f"{int(time[1]) + 12}:{time[2]}" if int(time[1]) < 12 else gold
        spoken = (f"{time[1]} {word} {int(time[2])}" for word in ("minutes", "hours", "to"))
        return gold, later, *spoken
    if gold.removeprefix("the ") in _PEOPLES and _ASKS_FOR_LAND.search(question):
        return _PEOPLES[gold.removeprefix("the ")]
    if " " not in gold:
        return (gold,)
    main = re.sub(r"(?<=\S) ?\([^()]*\)|^\([^()]*\) (?=[A-Z])", "", gold)
    found = [gold, main]
    found += [aside for aside in re.findall(r"\(([^()]+)\)", gold) if _renames(aside, main)]
    found += [re.sub(spare, "", main) for spare in _SPARE]
    # "The British band Argent" is Argent, but "a town near Leeds" is not Leeds.
    described = re.match(rf"[^,]*\b([a-z]{{4,}}|President) ({_NAME})", main)
    found += [described[2]] if described and is_role(described[1]) else []
    if len(main.split()) < 12:
        found += re.split(r",? (?:or|also known as|a\.?k\.?a\.?) ", main)
    return tuple(dict.fromkeys(found + _asked_parts(question, main)))


def _renames(aside: str, main: str) -> bool:
    """Whether words in brackets are another name, and not a date or a place."""
    initials = "".join(word[0] for word in content(aside))
    return aside.isupper() or initials == main.lower().strip(". ") or aside.startswith("or ")


def _asked_parts(question: str, gold: str) -> list[str]:
    """The gold without what was not asked: a city's country, a work's author, a comment."""
    if re.search(r"(?i)\b(?:and|two|three|four|five|names|are|were)\b", question) and "," in gold:
        return re.findall(r"^((?:[A-Z]\w+ ){1,5}[A-Z]\w+) in [A-Z]", gold)
    head = re.split(r"(?<!\d), | by (?=[A-Z])| (?:in|from) (?=[A-Z\d])| [-–] ", gold)[0]
    named = head.lstrip("\"'“")[:1].isupper() and not re.search(r"\band\b|&", gold[len(head) :])
    named = named and not head.startswith("University of")  # the place tells campuses apart
    return [head] if named and set(content(head)) - set(words(question)) else []
