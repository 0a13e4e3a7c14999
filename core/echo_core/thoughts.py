"""The marks between which models write their thoughts, which are never their answer."""

import re

_NAMES = r"(?i:(?:\w{1,10}:)?(?:think|thinking|thoughts?|reasoning|scratchpad))"
# In square brackets only Mistral's spelling counts: [reasoning] is also a heading, or an index.
OPENS = re.compile(
    rf"<{_NAMES}>|\[THINK]|◁think▷|<\|channel\|?>(?:analysis|commentary|thought)"
    r"|<\|(?i:(?:begin_of|start)_(?:thought|thinking))\|>|\AThinking\.\.\.\n"
)
CLOSES = re.compile(
    rf"</{_NAMES}>|\[/THINK]|◁/think▷|<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>"
    r"|<channel\|>|assistantfinal|<\|(?i:end_(?:of_)?(?:thought|thinking))\|>|\.\.\.done thinking\."
)
