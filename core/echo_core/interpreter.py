"""Settings for a process that is the kit's alone. A user's own program keeps its settings."""

import gc
import sys

COLLECT_EVERY = 250_000
"""Objects. Most that imports and runs make stay to the end, so looking at them often is in vain."""


def tune() -> None:
    gc.set_threshold(COLLECT_EVERY)
    # httpx works without its command line, which would load click, pygments and most of rich.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
