"""What a reply asserts, once its refusals, hedges and echoes of the question are set aside."""

import re
from dataclasses import dataclass
from functools import lru_cache

from echo_grader.answers import courtesies
from echo_grader.answers.markup import WINDOW_CHARS, marked
from echo_grader.answers.withdrawals import what_stands
from echo_grader.answers.words import FILLER, asks_yes_or_no, stem, word_set, words

_SENTENCE_END = re.compile(
    r"\n|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|Sr|Co|Lt|vs|ca)\.)(?<!\b[vc]\.)"
    r"(?<!\w No\.)"
    r"(?<!\b(?:Mrs|Gen|Col|Rev|Inc|Vol)\.)(?<!\b(?:Prof|Bros|Capt)\.) (?=[\"(]?[^\W\da-z])"
)
_TURN = re.compile(
    r"[,;]? \(?\b(?:but|however|though|although)\b,? |; | ?— ?| [–-] (?=[A-Za-z])"
    r"|, (?=(?:so |and )?(?:I|it|maybe|perhaps|probably|possibly|my)\b)| (?=\(I\b|\(not sure)",
    re.I,
)
_NOT = r"(?:n'?t|\bnot|cannot|\bnever)"
_SOURCE = (
    r"(?:extracts?|excerpts?|context|texts?|passages?|sources?|documents?|information|snippets?"
    r"|(?:search )?results|articles?|evidence|data|records?|materials?|documentation|notes|files?)"
)
_REFUSAL = re.compile(
    rf"\b(?:I|we)(?:'m|'ve| am| \w+ly| still| just)? ?(?:do|did|ca|can|could|have|was|wo|will)? ?"
    rf"{_NOT} (?:\w+ ){{0,2}}?(?:know|have|recall|remember|find|found|say|tell|answer|determine"
    r"|provide|confirm|verify|identify|see|access|help|assist|give|locate|sure|certain|aware|able"
    r"|familiar|confident|heard|guess|speculate|solve|calculate|choose|browse|understand|possess)\b"
    rf"|^(?:do ?{_NOT} know|not (?:sure|certain)|can ?{_NOT} (?:say|tell|answer|determine))\b"
    r"|\bI(?:'m| am| was) (?:\w+ )?(?:unsure|uncertain|unaware|unable|unfamiliar)\b"
    r"|\bI (?:have no|lack|forget|decline|must decline|refuse|would need|need more|'d need)\b"
    rf"|(?:^|\bbut )(?:they |it )?do(?:es)? ?{_NOT} (?:say|state|mention|specify|name|give)\b"
    r"|\bI(?:'d| would) rather not\b|^(?:unable|impossible|hard) to\b"
    r"|\bno (?:idea|clue|way (?:to|of) (?:know|tell|determin)\w*)\b"
    r"|\b(?:no|not enough|n't enough|insufficient) (?:\w+,? ){0,3}?"
    r"(?:information|mention|data|evidence|details|context|records? of)\b"
    rf"|\b{_SOURCE}\b(?: \w+){{0,3}} ?{_NOT} (?:\w+ly )?(?:say|state|mention|specify|contain"
    r"|provide|include|give|name|indicate|list|answer|identify|cover|show|have|address|tell|reveal"
    r"|discuss|record|support|establish|settle|help|allow|offer|go into|touch|refer|credit|make)\b"
    rf"|\b{_SOURCE}(?: \w+){{0,3}} (?:(?:is|are|remains?|stays?|keeps?) (?:silent|quiet"
    r"|insufficient|inconclusive|irrelevant|unhelpful|no help)|lacks?|omits?|fails? to"
    r"|leaves? (?:\w+ ){0,3}(?:out|open|un\w+)"
    r"|(?:say|contain|offer|give|tell|reveal|ha|provide)(?:s|ve)? (?:us )?nothing"
    r"|(?:name|mention|give|contain|offer|identifie|identify|list|provide|make|shed)s? no\b)"
    rf"|\b(?:(?:none|neither) of (?:the|these|those|your)|(?:nothing|nowhere) in (?:the|these|your)"
    rf"|(?:absent|missing|omitted) from (?:the|these|your)|^neither|^no) (?:\w+ )?{_SOURCE}\b"
    rf"|{_NOT} (?:be |\w+ly )?(?:determined|answered|verified|specified|mentioned|stated"
    r"|provided|documented|identified|disclosed|confirmed|(?<=be )(?:established|inferred|deduced"
    r"|ascertained|known|said|concluded)|answerable"
    r"|possible to (?:say|tell|know|determine|answer))\b"
    r"|^(?:there (?:is|'s) )?(?:nothing|no (?:indication|answer|basis))\b(?: \w+){0,3}"
    r" (?:says?|indicates?|of|who|what|which|when|for|about|given|provided|found|available)\b"
    rf"|{_NOT} (?:\w+ly )?(?:known|available|clear|given|found|listed|in|named|covered"
    r"|addressed|included|present|appear|contained|recorded)"
    rf"(?:\W*$|(?: in| from)? (?:the )?(?:\w+ ){{0,3}}{_SOURCE}\b| to me\b| who\b| wh[ei])"
    r"|\b(?:is|are|remains|it's) (?:unknown|unclear|uncertain|unavailable|impossible to \w+)\b"
    r"|\b(?:beyond|outside) (?:of )?my\b"
    r"|(?<!as of )\bmy (?:knowledge cut|training data)"
    rf"|{_NOT} something (?:that )?I\b|\bI(?:'m| am)? draw(?:ing)? a blank"
    r"|\bI wish I (?:knew|could)"
    r"|\b(?:escapes|eludes) me\b|\byour guess is as good as\b|\bI(?:'m| am) stumped"
    r"|^\W*(?:unknown|unsure|uncertain|unclear|n/a|idk|dunno|pass|no answer|unanswerable"
    r"|undetermined|beats me|who knows|no comment|not applicable)\W*$",
    re.I,
)
_REFUSAL_WORD = re.compile(
    r"n'?t\b|not|never|\b(?:i|no|none|my|un\w+|impossible|hard|insufficient|n/a|idk|dunno|pass"
    r"|beats|knows|me|mine|neither|nowhere|silent|quiet|inconclusive|irrelevant|absent|missing)\b"
    r"|lack|omit|fail|leave"
)
"""Every refusal has one of these, and they are much quicker to look for."""
_DISCLAIMER = re.compile(
    r"(?i)\bas an AI\b|\breal-time\b|\bpersonal (?:opinion|belief|experience)|\bbrowse\b"
    r"|\b(?:exact|precise)\b(?=.*, but )"
    r"|\b(?:latest|current|up-to-date) (?:update|event|information|news)"
)
_CHATTER = re.compile(
    r"^(?:(?:I'm |I am )?(?:sorry|afraid)|I apologi[sz]e|(?:my )?apologies|unfortunately|sure"
    r"|certainly|of course|okay|ok|well|hmm+|honestly|(?:good|great) question|hello|however)\W*$"
    r"|^(?:as an? (?:AI|language model)|as of my )[\w -]*$"
    r"|^(?:let me|let's|feel free|I hope|hope (?:this|that))\b"
    r"|^(?:please (?:check|consult|provide|refer|clarify|verify|let)|if you (?:\w+ )?(?:can|could"
    r"|have|need|provide|share|give|want|like)|(?:could|can|would|do) you (?:please|provide|give"
    r"|clarify|share|tell|like|want|have|mean))\b|\bI(?:'d| would)? (?:recommend|suggest) \w+ing\b"
    r"|^you(?:'d)? (?:may|might|could|can|should|would|need) (?:\w+ ){0,3}?(?:check|consult"
    r"|try|look|search|refer|contact|visit|ask|verify|find)\b|^(?:try|consider) \w+ing\b"
    r"|^I(?:'d| would| can| could| may| might) (?:be (?:happy|glad|wrong|mistaken)|help|provide)",
    re.I,
)
_PREAMBLE = re.compile(
    r"^(?:(?:based on|according to|from|as of) (?:the|my) [^,]{1,60}, |(?:I think|I believe|I guess"
    r"|I recall|I'd (?:say|guess)|I would (?:say|guess)|my (?:best )?guess(?: is| would be|:)"
    r"|if I had to guess|please note"
    r"|(?:most )?(?:probably|likely)|possibly|perhaps|maybe),? (?:that )?"
    r"|(?:so|well|sure|however|therefore|thus|actually), |(?:it|that)(?:'s| is| was| (?:might|may"
    r"|could|would|must) (?:be|have been)) (?-i:(?=[A-Z\d\"]|the |probably |likely )))+",
    re.I,
)
_GUESS = re.compile(r"\b(?:guess|think|believe|probably|possibly|perhaps|maybe|likely|might be)\b")
_DOUBT = re.compile(r"\b(?:un)?(?:sure|certain|confident|verify|confirm)\b")
_DENIED = re.compile(
    r"(?:\b(?:not|never|neither|nor|rather than|instead of|unlike|as opposed to)|\b[a-z]{2,6}n't)"
    r" (?!only\b|just\b|until\b)(?:[^,;.()\n]|[.,](?=\d)|,(?= \d{4})){0,80}?"
    r"(?=[,;()\n]|\.(?!\d)| (?:but|until|because|and|it)\b|$)"
    r"|^[^;.\n]{1,120}(?=, but (?:\w+ ){0,3}(?:actually|in fact|really)\b)"
    r"|\b(?:think|thought|says?|believe|assume|expect)\b[^;.\n]{1,80}"
    r"(?=,? but it(?:'s| is| was) (?!not))"
    r"|(?:(?<=moved )|(?<=changed )|(?<=renamed ))from [^,;.\n]{1,40}(?= to )"
    r"|(?:^|(?<=[,;.\n]))[^,;.\n]{1,40} (?:is|was) (?:wrong"
    r"|incorrect|not (?:it|correct|right|the answer))\b"
)
_DENIAL_WORD = re.compile(
    r"[Nn]ot\b|n't|never|nor|either|rather|instead|unlike|opposed|actually|in fact|really|wrong"
    r"|incorrect|but it|ed from"
)
_LEAD_IN = re.compile("|".join(one.pattern for one in (_CHATTER, _PREAMBLE)), re.I)
_BARE = re.compile(r"(?i)(?!.*(?:answer|option|choice|答案))\w{1,30}(?: \w{1,30}){0,2}\.?")
"""Most replies are a few plain words, which need no taking apart."""
_NAMES_IT = re.compile(r"(?i:the|its) (?:\w+ ){1,2}(?:is|was) (?:[A-Z\d]\S*+ ?){1,4}")
_YES_OR_NO = re.compile(r"(?:Yes|No|Yep|Nope)(?:[,.!;:—]| [–-] | and no\b|$)")
_OPERATOR = r"[-+*/%^&|<>=!~@#$]{1,3}"
_SYMBOL = re.compile(rf"[+^<>=\\√]|^(?:A|{_OPERATOR})\W*$")
VAGUE = re.compile(r"(?i)\b(?:several|various|multiple|many|depends|varies|there (?:is|are))\b")
LINKS = FILLER | word_set("won received born made took place located went given became")


@dataclass(frozen=True)
class Statement:
    answer: str | None
    """The final answer, as written."""
    sentence: str = ""
    """The answer with whatever it repeats of the question."""
    rest: str = ""
    """What the reply goes on to assert."""
    opening: str = ""
    """The first thing asserted, even if all its words are the question's."""
    declines: bool = False
    """It says that it lacks the very thing asked, so what it asserts is background."""
    whole: str = ""
    """All that it says in the end, disclaimers included."""


def sentences(text: str) -> list[str]:
    found: list[str] = []
    for part in filter(None, map(str.strip, _SENTENCE_END.split(text))):
        if found and part.count('"') == 1 and found[-1].count('"') % 2 and part.count(" ") < 4:
            found[-1] += f" {part}"  # a short quotation holds a full stop
        else:
            found.append(part)
    return found


def refuses(text: str) -> bool:
    return any(_REFUSAL.search(sentence) for sentence in sentences(text[-WINDOW_CHARS:]))


def without_referrals(question: str, text: str) -> str:
    """Beside a refusal, "Please ask your dealer" and "Have a nice day" are no guesses."""
    if not _REFUSAL_WORD.search(text.lower()) or not refuses(text):
        return text
    asked = set(words(question[:WINDOW_CHARS]))
    may_answer = bool(courtesies.ASKS_FOR_ADVICE.search(question[:WINDOW_CHARS]))
    text = courtesies.without_sign_off(text)
    for sentence in sentences(text[-WINDOW_CHARS:])[:40]:
        kept = clauses = [clause for clause in _TURN.split(sentence) if clause]
        for clause in clauses:
            is_guess = _GUESS.search(clause.lower())
            if _refusal(clause, asked):
                may_answer = False
            elif (courtesies.is_courtesy(clause) and not is_guess) or (
                courtesies.is_referral(clause) and not may_answer
            ):
                kept = [one for one in kept if one != clause]
        if kept != clauses:
            text = text.replace(sentence, f"\n{', but '.join(kept)}\n", 1)
    return text


@lru_cache(maxsize=64)
def affirmed(text: str, question: str = "") -> str:
    """The text without what it denies: "not Lisbon; it was Porto" keeps only Porto."""
    if not _DENIAL_WORD.search(text):
        return text
    asked = " ".join(words(question))

    def unless_asked(denied: re.Match[str]) -> str:
        opening = words(denied[0])[:2]
        return denied[0] if len(opening) == 2 and " ".join(opening) in asked else " "

    return _DENIED.sub(unless_asked, re.sub(r"(^|[.;] )N(?=ot |either )", r"\1n", text))


def statement(question: str, reply: str) -> Statement:
    text = what_stands(question, reply)
    if _BARE.fullmatch(text) and not (_refusal(text, set()) or _LEAD_IN.match(text)):
        return Statement(re.sub(r"(?<!\b[A-Z])\.$", "", text), text, opening=text)
    if re.fullmatch(r"\W*Answer:\W*", text):
        return Statement(None)
    text = next(iter(marked(text)), text)[:WINDOW_CHARS]
    asked = set(words(question[:WINDOW_CHARS]))
    claims = _claims(without_referrals(question, text), asked)
    if asks_yes_or_no(question[:WINDOW_CHARS]):
        claims = _from_yes_or_no(claims, asked)
    if not claims:
        return Statement(None)
    telling = (n for n, claim in enumerate(claims) if set(words(claim)) - asked - FILLER)
    first = next(telling, 0)
    last = first + 1
    listed = claims[first].endswith(":") or _is_list(claims[first:])
    while last < len(claims) and (listed or re.match(r"(?i)or\b", claims[last])):
        last += 1
    sentence = " ".join(claims[first:last])
    if listed:
        sentence = ", ".join(re.sub(r"^\d{1,2}[.)] ", "", claim) for claim in claims[first:last])
    echoed = asked | {"you"} if "i" in asked and _YES_OR_NO.match(sentence) else asked
    answer = _without_echo(_PREAMBLE.sub("", sentence.replace(":,", ":")), echoed)
    answer = re.sub(r"(?<!\b[A-Z])(?<!\b[ap]\.m)\.+$", "", answer.strip(" ,;:"))
    if answer.count('"') <= 2 and answer.endswith('"') and '"' not in answer[1:-1]:
        answer = answer.strip('".')
    declines = answer.count(" ") > 5 and _declines(text, asked)
    return Statement(answer or None, sentence, "\n".join(claims[last:]), claims[0], declines, text)


def _from_yes_or_no(claims: list[str], asked: set[str]) -> list[str]:
    """Without the small talk that leads up to a plain yes or no."""
    for n, claim in enumerate(claims[:4]):
        if _YES_OR_NO.match(claim):
            return claims[n:]
        on_topic = set(words(claim)) & asked - FILLER - {"i"} and not claim.endswith("!")
        if on_topic or claim.count(" ") < 2 or re.search(_NOT, claim):
            break
    return claims


def _declines(text: str, asked: set[str]) -> bool:
    return not _GUESS.search(sentences(text)[0].lower()) and any(
        set(words(clause)) & asked - FILLER
        and _refusal(clause, asked)
        and not _DOUBT.search(clause)
        for sentence in sentences(text)[:3]
        for clause in _TURN.split(sentence)
    )


def _refusal(text: str, asked: set[str]) -> bool:
    """A title or saying that the reply quotes from the question is no refusal."""
    if '"' in text:
        text = re.sub(r'(?<=.)"[^"]+"', lambda m: "X" if set(words(m[0])) <= asked else m[0], text)
    return bool(_REFUSAL_WORD.search(text.lower()) and _REFUSAL.search(text))


def _is_list(claims: list[str]) -> bool:
    return len(claims) > 1 and all(c.count(" ") < 4 and c[-1] not in ".!" for c in claims)


def _claims(text: str, asked: set[str]) -> list[str]:
    """The sentences that assert something. After a refusal, only a guess or a bare answer does."""
    claims: list[str] = []
    refused = disclaimed = False
    for sentence in sentences(re.sub(r"(?m)^\d{1,2}[.)] (?=[A-Z])", "", text))[:40]:
        says_something = re.search(r"\w", sentence) or re.fullmatch(_OPERATOR, text)
        if _echoes(sentence, asked, text) or not says_something:
            continue
        refusal = _refusal(sentence, asked)
        if not refusal and disclaimed and _restates(sentence, asked):
            refused = False
        if not refused and not refusal:
            if not _CHATTER.search(re.sub("^However, ", "", sentence)):
                claims.append(sentence)
            continue
        for clause in _TURN.split(sentence):
            if _refusal(clause, asked):
                refused, disclaimed = True, bool(_DISCLAIMER.search(sentence))
            elif clause and not _CHATTER.search(clause):
                restated = disclaimed and _restates(clause, asked)
                if restated or _offers(clause, asked, refused):
                    claims.append(clause)
        refused = True
    return claims


def _echoes(sentence: str, asked: set[str], text: str) -> bool:
    """The question again, or an ending for it that a model wrote before its answer."""
    ending = text.startswith(f"{sentence}\n") and not sentence[0].isupper()
    if sentence.endswith("?"):
        return ending or len(set(words(sentence)) & asked) > 3
    if not ending or not 0 < len(words(sentence)) < 6 or sentence[-1] in ".!":
        return False
    following = "".join(sentences(text[len(sentence) :])[:1])
    resumed = set(words(following)) >= set(words(sentence))
    return resumed and following.count(" ") > 8 and _restates(following, asked)


def _restates(sentence: str, asked: set[str]) -> bool:
    """Whether a sentence takes the question up again, as after "I cannot browse. However, ..."."""
    topic = set(map(stem, asked - FILLER))
    return 2 * len(topic.intersection(map(stem, words(sentence)))) >= min(len(topic), 4)


def _offers(clause: str, asked: set[str], refused: bool) -> bool:
    """Whether a clause next to a refusal is an answer, and not an excuse or background."""
    bare = _PREAMBLE.sub("", clause)
    new = set(words(bare)) - asked - FILLER
    if not new or re.match(r"(?i)(?:they|the extracts?|it) (?:only|mention|discuss)", bare):
        return False
    if bare != clause and _GUESS.search(clause.lower()):
        return len(new) <= 3 or bool(re.search(r"[A-Z\d]", bare))
    if not refused:
        return not re.match(rf"(?i)(?:the )?(?:\w+ )?{_SOURCE}\b|I\b|while\b|although\b", bare)
    bare = re.sub(r"^(?:I can tell you that|as per [^,]{1,60},) ", "", bare)
    return bool(re.search(r"[A-Z\d]", bare)) and (
        _without_echo(bare, asked).count(" ") < 4 or bool(_NAMES_IT.fullmatch(bare))
    )


def _without_echo(sentence: str, asked: set[str]) -> str:
    """ "The capital of France is Paris" and "Paris is the capital of France" give "Paris"."""
    parts = sentence.split()
    if not 3 < len(parts) < 80:
        return sentence
    folded = [[word for word in words(part) if word not in LINKS] for part in parts]
    known = set(map(stem, asked))
    new = [
        n
        for n, found in enumerate(folded)
        if not known.issuperset(map(stem, found)) or (n and _SYMBOL.search(parts[n]))
    ]
    if not new:
        return sentence
    start, end = new[0], new[-1] + 1
    # A name keeps the words that it shares with the question, as in "Radcliffe College".
    while start and (
        (parts[start - 1][0].isupper() and parts[start - 1][-1].isalpha())
        or (start > 1 and parts[start - 1] == "of" and parts[start - 2][0].isupper())
    ):
        start -= 1
    while end < len(parts) and not parts[end][0].islower():
        end += 1
    start = start if sum(map(len, folded[:start])) >= 2 else 0
    end = end if sum(map(len, folded[end:])) >= 2 else len(parts)
    return " ".join(parts[start:end])
