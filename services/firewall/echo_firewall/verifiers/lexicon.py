"""General English: which words say the same, and which roles exclude each other."""

import functools
import re
from itertools import chain

from echo_firewall.verifiers.spelling import vocabulary

FUNCTION_WORDS = vocabulary(
    """a about after against all also am among and any are as at be because been before being
    between both but by can could did do does during each for from get got had has have he her here
    him his how however i if in into is it its many may me much my no nor not of off on once only
    onto or other our out over s shall she should since so some such than that their them then there
    these they this those though although through to under until up upon us was we were what when
    where whereas which while who whom whose why will with within would you your"""
)
ASKING_WORDS = vocabulary(
    """name named called known year years day month date time individual person surname full exact
    specific according kind type following take takes took place come came become became used"""
)
NEGATIONS = vocabulary(
    """not never no neither nor cannot didnt doesnt dont isnt wasnt werent arent hasnt hadnt couldnt
    unlike except falsely wrongly mistakenly incorrectly erroneously"""
)
TIME_WORDS = vocabulary(
    """january february march april may june july august september october november december monday
    tuesday wednesday thursday friday saturday sunday spring summer autumn fall winter day eve night
    age ages era period century war revolution dynasty christmas easter renaissance season
    episode"""
)
NO_PERSONS = vocabulary(
    """award awards prize medal program programme society university college institute academy
    school museum party company corporation records association council committee court street
    river island islands city county cup league championship festival hospital foundation"""
)
"""A name that ends in one of these is not a person's."""

_FAMILIES = (
    """born birth birthplace birthday native | die died death dead killed assassinated perished
    | married marry marriage wed wedding | buried burial interred laid | graduated | divorced
    | raised grew | studied educated | moved emigrated | retired""",
    """direct director helmed | write wrote written writer author penned screenplay novelist lyrics
    libretto | produce producer | compose composer scored | illustrate illustrator
    | translate translator | edit editor | publish publisher
    | star starring play portray actor actress voice | sing sang sung singer perform vocals""",
    """founded founder cofounded establish formed formation foundation create start begin began
    begun commenced broke incorporated | open inaugurated | complete finished | renamed
    | renovated restored rebuilt | bought acquired sold
    | close closure concluded dissolved disbanded abolished ceased end demolished destroyed""",
    """release premiere debut publish publication aired launch | recorded filmed | announce
    | wrote written | discontinued cancelled | landed | adapted""",
    """win won winner champion victory victor | lose lost loser losses runner | host
    | nominated finalist shortlisted | drawn""",
    """father | mother | son daughter child children | wife husband spouse married marry widow
    | brother sister sibling | uncle aunt | grandfather grandmother | teacher mentor
    | student pupil""",
    "signed | ratified | repealed | proposed drafted",
    "join | left leave resigned",
    "attend graduated enrolled | taught teach lectured",
    "design designer architect | built build builder constructed",
    "predecessor | successor",
    "ceo executive | chairman chair | treasurer | deputy vice",
    "capital seat | largest biggest populous | smallest",
    "highest tallest | lowest | longest | shortest | deepest",
    "oldest eldest | youngest",
    """height high tall elevation | length long | width wide | depth deep | diameter
    | weight weigh heavy mass""",
    "population inhabitants residents | area",
    "boil | melt freeze",
    "source rises originate | mouth empties",
    "killed died dead deaths | injured wounded | survived survivors",
    "gold | silver | bronze",
)
_OPPOSITES = """men male | women female; summer | winter; north northern | south southern;
    east eastern | west western; bachelor | master | doctorate phd doctoral; singles | doubles;
    maximum | minimum; import | export; junior | senior; upper | lower; indoor | outdoor"""
_SYNONYMS = """win won winner receive recipient award laureate earned went given presented honoured
    honored champion; write wrote written writer author penned novel; invent inventor devised
    developed patented; discover discovery discoverer found identified isolated; build built
    constructed erected; buy bought acquire purchase; defeat beat beaten; teach taught teacher;
    attend studied educated enrolled graduated; locate situated lies stands; population inhabitants
    residents people; lead led leader head; speak spoken language; paint painter painting; movie
    film; big large; kill assassinated murdered shot; headquarters headquartered based"""


@functools.lru_cache(maxsize=16384)
def _cached_stem(word: str) -> str:
    shorter = re.sub(r"(?<=[a-z]{3})(?:ies|ied|ing|(?<!e)ed|es|(?<!s)s|e|y)$", "", word)
    return re.sub(r"(?<=[a-z]{2})([bgmnprt])\1$", r"\1", shorter)


def stem(word: str) -> str:
    return _cached_stem(word) if len(word) < 40 else word


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))


_ROLES = [[_stems(role) for role in family.split("|")] for family in _FAMILIES]
_SIDES = [[_stems(side) for side in pair.split("|")] for pair in _OPPOSITES.split(";")]
_ALIKE = [*chain(*_ROLES, *_SIDES), *map(_stems, _SYNONYMS.split(";"))]


@functools.lru_cache(maxsize=4096)
def opposite(term: str) -> frozenset[str]:
    pairs = [pair for pair in _SIDES if any(term in side for side in pair)]
    return frozenset().union(*(side for pair in pairs for side in pair if term not in side))


@functools.lru_cache(maxsize=4096)
def alike(term: str) -> frozenset[str]:
    return frozenset([term]).union(*(group for group in _ALIKE if term in group))


@functools.lru_cache(maxsize=4096)
def contrasting(term: str) -> frozenset[str]:
    families = [family for family in _ROLES if any(term in role for role in family)]
    return frozenset().union(*chain(*families)) - alike(term)


ONE_WAY = _stems(
    """defeat beat kill succeed precede replace buy appoint nominate teach invade conquer influence
    hire sue own orbit"""
)
"""Where it matters who does it to whom."""
OVERLAPPING = (
    _stems("write wrote written writer compose composer"),
    _stems("write wrote written author publish"),
    _stems("founded establish start begin began open"),
)
"""Roles that stand for each other, unless the sentence gives both."""
ONLOOKING = _stems(
    """visited admired praised criticised criticized reviewed photographed purchased bought funded
    financed commissioned dedicated restored studied watched"""
)
RELATIVES = _stems("father mother son daughter wife husband brother sister uncle aunt")
INCIDENTAL = _stems("born retrieved archived accessed")
"""Pages are full of such dates, which answer nothing else."""
OPENING = _stems("born founded start open join")
CLOSING = _stems("died end left")
PARENTS = _stems("father mother")
CHILDREN = _stems("son daughter child")
