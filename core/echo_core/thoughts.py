"""The tags between which models write their thoughts, which are never their answer."""

import re

_NAMES = "(?i:think|thinking|thought|reasoning|scratchpad)"
# In square brackets only Mistral's spelling counts: [reasoning] is also a heading, or an index.
OPENS = re.compile(rf"<{_NAMES}>|\[THINK]")
CLOSES = re.compile(rf"</{_NAMES}>|\[/THINK]")
