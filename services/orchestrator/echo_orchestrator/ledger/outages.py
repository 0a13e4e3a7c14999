"""Tells failures that would go on from those that concern one call."""

from collections import Counter

from echo_core.messages import Failed
from echo_core.relay import ABOUT_THE_PROMPT
from echo_orchestrator.ledger.book import Book

OUTAGE_STREAK = 5
"""This many effects in a row that fail for good are an outage."""
FRUITLESS_CALLS = 12
"""So are this many calls that seem to fail by their prompts."""


class Outages:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._streak: Counter[str] = Counter()
        self._fruitless: Counter[str] = Counter()
        self._last_failure: dict[str, str] = {}

    def worked(self, account: str) -> None:
        self._streak[account] = self._fruitless[account] = 0

    def failed(
        self, account: str, name: tuple[str, str], failure: Failed, *, final: bool, repeatable: bool
    ) -> str | None:
        """Why the run should stop, if it should."""
        self._last_failure[account] = failure.message
        if not final or self.failed_before(name):
            return None
        general = failure.cause not in ABOUT_THE_PROMPT and not repeatable
        if failure.remedy != "skip" or general or failure.cause == "bad_request":
            self._streak[account] += 1
        # Long prompts come in runs, and one reply shows that the limit on tokens is not the cause.
        if failure.cause != "context_overflow" or not self._book.seen(account).replies:
            self._fruitless[account] += not repeatable
        if self._streak[account] >= OUTAGE_STREAK or self._fruitless[account] == FRUITLESS_CALLS:
            return keeps_failing(account, failure)
        return None

    def nothing_worked(self) -> str | None:
        """A short run can end before its failures add up to an outage."""
        for account, message in self._last_failure.items():
            if not self._book.seen(account).replies:
                return f"Every call to {account} failed. The last one: {message}"
        return None

    def failed_before(self, name: tuple[str, str]) -> bool:
        """A resume meets its old failures first and in a row, which is no sign of an outage."""
        book = self._book
        earlier = (a for a in book.effects[name] if a.reservation < book.opened_at_line)
        return any(attempt.state == "failed" for attempt in earlier)


def keeps_failing(account: str, last: Failed) -> str:
    return f"Calls to {account} keep failing. The last: {last.message}"
