"""The marks between which models write their thoughts, which are never their answer."""

import re

_WORDS = r"(?:think|thinking|thoughts?|reasoning|scratchpad)"
_NAMES = rf"(?i:(?:\w{{1,10}}:)?(?:{_WORDS}(?:_process)?|inner_monologue))"
# In square brackets only Mistral's spelling counts: [reasoning] is also a heading, or an index.
# A server that drops special tokens leaves harmony's channels as words, glued to their text.
OPENS = re.compile(
    rf"""<{_NAMES}(?: \w+=["'][^<>\n]{{0,80}})? ?>|\[THINK]|◁think▷"""
    r"|<\|channel\|?>(?:analysis|commentary|thought)(?:<\|message\|>)?"
    r"|\Aanalysis(?=[A-Z])|assistant(?:analysis|commentary)"
    r"|<\|(?i:(?:begin_of|start)_(?:thought|thinking))\|>|\A\s{0,8}Thinking\.\.\.\n"
)
CLOSES = re.compile(
    rf"</{_NAMES} ?>|\[/THINK]|◁/think▷|<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>"
    r"|<channel\|>|assistantfinal|<\|(?i:end_(?:of_)?(?:thought|thinking))\|>|\.\.\.done thinking\."
)
TOKENS = (
    *("<think>", "</think>", "<seed:think>", "</seed:think>", "<thought>", "</thought>"),
    *("<thinking>", "</thinking>", "<reasoning>", "</reasoning>", "[THINK]", "[/THINK]"),
    *("◁think▷", "◁/think▷", "<|channel|>", "<|message|>", "<|channel>", "<channel|>"),
    *("<|START_THINKING|>", "<|END_THINKING|>", "<|begin_of_thought|>", "<|end_of_thought|>"),
)
"""The marks that a vocabulary may hold as special tokens."""

_MARK = re.compile(f"{OPENS.pattern}|(?P<closes>{CLOSES.pattern})")
_FENCED = re.compile(rf"(?ims)^ *```{_WORDS} *$.*?(?:^ *``` *$|\Z)")
_KIND = re.compile("think(?:ing)?|thought|reasoning|scratchpad|monologue")


def after_the_last(reply: str) -> str:
    """What follows the last thought that ends, up to any that does not."""
    return OPENS.split(CLOSES.split(reply)[-1])[0]


def spoken(reply: str) -> str:
    """Without thoughts. A chat template may have opened the first, and the last may not end."""
    kept: list[str] = []
    within: list[list[str]] = []
    at = 0
    for mark in _MARK.finditer(reply):
        if not within:
            kept.append(reply[at : mark.start()])
        at, kind = mark.end(), _KIND.findall(mark[0].lower())[:1]
        if not mark["closes"]:
            within += [] if kind in within else [kind]
        elif not within:
            kept.clear()
        else:  # the end of an inner thought is not that of the outer one
            del within[within.index(kind) if kind and kind in within else 0 :]
    return _FENCED.sub("", "\n".join(kept if within else [*kept, reply[at:]]))
