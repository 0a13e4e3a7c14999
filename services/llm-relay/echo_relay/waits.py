"""How long a provider asks us to wait, wherever it says so."""

import email.utils
import re
import time
from collections.abc import Iterator, Mapping

from echo_relay.fields import as_list, as_text, at

NUMBER = r"\d{1,15}(?:\.\d+)?"
SPAN = rf"({NUMBER}) ?(ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?)(?![a-z])"
UNITS_S = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600}
EPOCH_FROM_S = 10**9
"""A larger number is a point in time, and no span."""


def stated_wait_s(headers: Mapping[str, str], error: object, words: str) -> float | None:
    """The provider's plainest word on it. None where it has none, or names a time gone by."""
    copies = at(error, "metadata", "headers")
    copied = copies.items() if isinstance(copies, dict) else ()
    named = {str(name).lower(): str(value) for name, value in (*copied, *headers.items())}
    return next((s for s in _waits_s(named, error, words) if s is not None and s >= 0), None)


def _waits_s(headers: Mapping[str, str], error: object, words: str) -> Iterator[float | None]:
    yield _seconds(f"{headers.get('retry-after-ms')}ms")
    yield _seconds(headers.get("retry-after"))
    yield _seconds(at(error, "availability", "retry_after"))
    yield _seconds(at(error, "metadata", "retry_after_seconds"))
    yield from (_seconds(at(detail, "retryDelay")) for detail in as_list(at(error, "details")))
    if found := re.search(rf"(?:try again|retry) (?:in|after) ((?:{SPAN} ?)+)", words.lower()):
        yield _seconds(found[1])
    # Some servers send these with every reply, so they count only where nothing remains.
    for kind in ("", "-requests", "-tokens"):
        if headers.get(f"x-ratelimit-remaining{kind}", "0") == "0":
            yield _seconds(headers.get(f"x-ratelimit-reset{kind}"))


def _seconds(value: object) -> float | None:
    """Of a number of seconds, a span such as `6m0s`, a date, or the epoch's (milli)seconds."""
    text = as_text(str(value)).strip()[:100]
    if re.fullmatch(NUMBER, text):
        number = float(text)
        if number < EPOCH_FROM_S:
            return number
        return (number / 1000 if number >= 1000 * EPOCH_FROM_S else number) - time.time()
    if re.fullmatch(rf"(?:{SPAN} ?)+", text):
        spans = re.findall(SPAN, text)
        return sum(float(n) * (UNITS_S.get(unit[:3]) or UNITS_S[unit[0]]) for n, unit in spans)
    try:
        return email.utils.parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
