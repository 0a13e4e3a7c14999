"""What a reply says to be polite, or to send the asker elsewhere.

Only a first letter may be a capital, which keeps titles such as "Thank You for the Music".
"""

import re

_NAME = r"(?: [A-Z]\w+){0,3}"
_COURTESY = (
    rf"(?:(?i:hi|hello), this is{_NAME}|(?i:hi|dear){_NAME}(?=[,!])"
    r"|(?i:hi|hello|hey|dear)(?: there| again| customer)?"
    r"|(?i:good) (?:morning|afternoon|evening|day)|(?i:greetings|welcome)(?: back)?(?=!)"
    r"|(?i:(?:that's|that is|what) an? )?(?:\w+ )?(?i:good|great|excellent|interesting|fair)"
    r" question|(?i:(?:many )?thanks|thank)(?: you)?(?: (?:so|very) much| a lot| again)?"
    r"(?:(?=!)| for (?:[a-z]+ing(?: out| in| in touch)?|(?:your|the)(?: [a-z]+){1,2})"
    rf"(?: to| with)?(?: us| me)?{_NAME}(?: support| today)?)"
    r"|(?i:no|not a) (?:problem|worries|trouble)(?: at all)?|(?i:sure) thing|(?i:good|great) news"
    r"|(?:I'm |I am |I'd be |We're )?(?i:happy|glad) (?:to (?:help|assist)|you asked)"
    r"(?: you)?(?: with (?:that|this))?"
    r"|(?:I|[Ww]e) (?:\w+ly )?(?:appreciate|understand|value) your(?: [a-z]+){1,2})"
)
_OPENING = re.compile(
    rf"(?:{_COURTESY}(?:[.!]+\s+|,?\n+|,? and |(?:[,:;] | ?[—–] ?| - )"
    r"(?=[a-z]|I[ '][a-z]|Yes\b|No\b|Thank)))+(?=\W*\w)"
)
_SIGN_OFF = re.compile(
    r"(?s)(?<=[.!?\n])\s*(?:(?:Best|Kind|Warm) (?:regards|wishes)|Regards|Sincerely|Cheers|Best"
    r"|Thanks),\s.{0,60}$"
)
_KINDNESS = re.compile(
    rf"{_COURTESY}\W*$|(?:[\w']+ ){{0,3}}(?:(?i:sorry|apolog\w+|regret) (?:for|about|to|that|again)"
    r"|(?i:thanks|thank)(?: you)?(?:(?=\W*$)| for [a-z]+)|(?i:good|best of) luck"
    r"|(?i:have|enjoy|wishing) (?:you )?(?:an?|your) (?:[a-z]+ )?(?:day|evening|weekend|one)"
    r"|(?i:take) care|(?i:stay) safe|(?i:tricky|tough|hard|good) one"
    r"|I(?:'ve| have)? (?:checked|searched|looked)(?: [a-z]+){0,4}(?=\W*$)"
    r"|(?i:anything|something) else|(?:how|know) [a-z ]{0,20}(?:frustrating|annoying))\b"
)
_ADVISING = (
    r"(?i:(?:for|if|to|in) [^,]{1,80},|and|so|but|however,?|otherwise,?|instead,?|just|do|please"
    r"|kindly|maybe|perhaps|try|feel free to|do(?:n't| not) hesitate to|I think"
    r"|you(?:'d|'ll| may| might| can| could| should| will)?(?: \w+ to| also| always| best)?"
    r"|(?:I|we)(?:'d| would)? (?:recommend|suggest|advise|encourage)(?: that| you to)?"
    r"|(?:it|your best \w+)(?:'s| is| would be| may be| might be)(?: best| better)? (?:to|worth))"
)
_DESK = (
    r"(?i:(?:team|support|staff|agent|line|(?:help ?)?desk|hotline|service|dealer|retailer|seller"
    r"|supplier|manufacturer|technician|colleague|specialist|expert|representative|advis[eo]r"
    r"|manager|doctor|department|office|sale|website|manual)s?|someone|they|we)"
)
_REFERRAL = re.compile(
    rf"(?:{_ADVISING} ){{0,5}}(?:[Pp]lease,? (?!note)[a-z' ]+\W*$"
    r"|(?i:contact|consult|ask|e-?mail|visit|call)(?:ing)? (?!Me\b)[A-Z]"
    r"|(?i:contact|consult|ask|e-?mail|visit|call|phone|ring|check|see|refer"
    r"|reach|speak|talk|chat|write|try|look|search|open|submit|raise|get(?:ting)? in touch)(?:ing)?"
    r"(?: (?:the|your|our|an?|us|with|to|out|back|again|later|at|support|customer|tech\w*|sales"
    r"|section|page|chapter|some\w+|[+\d]+|\S+[.@]\w+)\b))"
    r"|(?:I|[Ww]e|[Ll]et me)(?:'ll|'ve| will| can| have)? (?:pass|forward|escalat|transfer|connect"
    r"|put you|look into|find out|get back)"
    rf"|[^,]{{0,40}}\b{_DESK}\b[^,]{{0,20}}"
    r"(?:\b(?:can|could|will|would|may|might|should)|'ll) (?:be \w+ to |\w+ly )?"
    r"(?:help|assist|advise|know|tell you|confirm|get back|be in touch|follow up"
    r"|have (?:more|that|the answer))(?: you| with| that| this| it| more| further| for| to| shortly"
    r"| soon| better| details| information)*\W*$"
    rf"|[^,]{{0,30}}\b{_DESK}"
    r"(?:'re| is| are| can be) (?:\w+ )?(?:available|here|open|happy|glad|on hand|reached)\b"
    r"|(?i:support|phone|tel|e-?mail|hotline|contact): "
    r"|(?i:more|further) (?:details|information|help) (?:is|are|can be|may be) "
)
ASKS_FOR_ADVICE = re.compile(
    r"(?i)\bwhat (?:\w+ ){1,2}do\b|\b(?:who|whom|how|where|what|which)\b.{0,40}"
    r"\b(?:I|we|you|to) (?:contact|call|ask|reach|find|report|get help)\b"
)
"""Then a referral may be the very answer."""


def without_greeting(text: str) -> str:
    """A courtesy that is the whole reply stays, as it may be the answer."""
    opening = _OPENING.match(text)
    return text[opening.end() :] if opening else text


def without_sign_off(text: str) -> str:
    return _SIGN_OFF.sub("", text)


def is_courtesy(clause: str) -> bool:
    return bool(_KINDNESS.match(clause))


def is_referral(clause: str) -> bool:
    return bool(_REFERRAL.match(clause))
