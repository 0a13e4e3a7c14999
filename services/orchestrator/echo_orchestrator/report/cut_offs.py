"""An arm whose replies were mostly cut off has met a setting, and its score says little."""

from collections.abc import Iterable
from typing import Protocol

from echo_orchestrator.report.text import listed


class Replies(Protocol):
    @property
    def replies(self) -> int: ...

    @property
    def truncated(self) -> int: ...


def mostly(truncated: int, replies: int) -> bool:
    return 2 * truncated > replies


def cell(arm: Replies, score: float | None, spelt: str) -> str:
    """A score for a table, which is never a bare 0 for such an arm."""
    if not mostly(arm.truncated, arm.replies):
        return spelt
    return f"{spelt} (most cut off)" if score else "cut off"


def warning(arms: Iterable[tuple[str, Replies]], setting: str) -> str:
    """The sentences that open the headline, if any of these named arms is such a one."""
    said = [
        f"{arm.truncated:,} of {arm.replies:,} in {name}"
        for name, arm in arms
        if mostly(arm.truncated, arm.replies)
    ]
    if not said:
        return ""
    return f"Most replies were cut off by the token limit: {listed(said)}. Raise {setting}. "
