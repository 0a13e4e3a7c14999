"""Requests to a wiki, as Wikimedia's robot policy asks. Every fault becomes a `Refused`."""

import asyncio
import contextlib
import email.utils
import functools
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, unquote

import httpx
from pydantic import BaseModel, ValidationError

from echo_core import __version__
from echo_core.errors import Unavailable
from echo_core.messages import Failed, Remedy
from echo_core.transport import distrust, open_http, read_within
from echo_firewall.search.wiki_settings import OFFLINE, Settings

PAGES_AT_ONCE = 4
"""With the interval, that is 16 a second at most, where /wiki/ allows 19."""
SLOW_S = 1
MAX_WAIT_S = 3
"""A longer `Retry-After` is handed to the caller, who can show it."""
ATTEMPTS = 3
MAX_REDIRECTS = 3

_TRANSIENT = {
    "maxlag": "rate_limited",
    "ratelimited": "rate_limited",
    "cirrussearch-too-busy-error": "overloaded",
    "cirrussearch-backend-error": "overloaded",
    "readonly": "overloaded",
}

T = TypeVar("T", bound=BaseModel)
R = TypeVar("R")


class Refused(Unavailable):
    def __init__(
        self, cause: str, message: str, remedy: Remedy, retry_after_s: float | None = None
    ) -> None:
        super().__init__(message)
        self.failed = Failed(
            cause=cause, message=message, remedy=remedy, retry_after_s=retry_after_s
        )


@dataclass(frozen=True)
class View:
    """What /wiki/ gave for a title, after any redirects. It may be no article."""

    title: str
    status: int
    html: str


class _Fault(BaseModel):
    code: str
    info: str = ""


class _Envelope(BaseModel):
    error: _Fault | None = None


class _Lane:
    """Places for requests. Each rests from the end of its reply, which no delay can shorten."""

    def __init__(self, places: int, rest_s: float, slow_rest_s: float) -> None:
        self._places = asyncio.Semaphore(places)
        self._free_at = [0.0] * places
        self._rest_s, self._slow_rest_s = rest_s, slow_rest_s

    @contextlib.asynccontextmanager
    async def place(self, held: Callable[[], float]) -> AsyncIterator[None]:
        """`held` gives the time before which nothing may be sent at all."""
        async with self._places:
            free_at = self._free_at.pop(0)
            try:
                while True:  # `held` may change during a sleep
                    if (wait_s := max(free_at, held()) - time.monotonic()) <= 0:
                        break
                    await asyncio.sleep(wait_s)
                began = time.monotonic()
                try:
                    yield
                finally:
                    now = time.monotonic()
                    free_at = now + (self._slow_rest_s if now - began > SLOW_S else self._rest_s)
            finally:
                self._free_at.append(free_at)


class Api:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._url = httpx.URL(settings.url).copy_with(query=None, fragment=None)
        self.address = self._url.copy_with(userinfo=b"")
        self.articles = self.address.join("../wiki/")
        self._http = open_http(settings.url)
        contact = f" ({settings.contact})" if settings.contact else ""
        self._agent = f"echo-exam/{__version__}{contact} httpx/{httpx.__version__}"
        self._queries = _Lane(1, settings.interval_s, settings.slow_pause_s)
        self._views = _Lane(PAGES_AT_ONCE, settings.interval_s, settings.interval_s)
        self._not_before = 0.0

    async def aclose(self) -> None:
        await self._http.aclose()

    async def get(self, reply: type[T], **params: str) -> T:
        params = {"format": "json", "formatversion": "2", "maxlag": "5", **params}

        async def once() -> T:
            async with self._turn(self._queries):
                response, body = await self._fetch(self._url.copy_with(params=params))
                try:
                    _raise_for_fault(response, body)
                    return reply.model_validate_json(body)
                except ValidationError as error:
                    message = f"What answers at {self.address} is no MediaWiki API."
                    raise Refused("bad_reply", f"{message} Check the address.", "retry") from error

        return await _patiently(once)

    async def view(self, title: str) -> View:
        """A redirect is followed to another title only: the policy allows no query here."""
        for _ in range(MAX_REDIRECTS + 1):
            # Spelt as the wiki's own links are, since only those are in its caches.
            name = quote(title.replace(" ", "_"), safe=";@$!*(),/~:")
            url = self._url.join(f"../wiki/{name}")
            response, body = await _patiently(functools.partial(self._view_once, url))
            view = View(title, response.status_code, body.decode(errors="replace"))
            if not (target := self._redirect(response)):
                break
            title = target
        return view

    async def _view_once(self, url: httpx.URL) -> tuple[httpx.Response, bytes]:
        async with self._turn(self._views):
            response, body = await self._fetch(url)
            if response.status_code in (401, 403):
                raise _turned_away(response.status_code)
            return response, body

    def _redirect(self, response: httpx.Response) -> str | None:
        if not response.has_redirect_location:
            return None
        try:
            target = response.request.url.join(response.headers["location"])
        except (httpx.InvalidURL, ValueError):
            return None
        address = str(target.copy_with(userinfo=b"", query=None, fragment=None))
        before, _, name = address.partition(str(self.articles))
        return None if before else unquote(name).replace("_", " ")

    @contextlib.asynccontextmanager
    async def _turn(self, lane: _Lane) -> AsyncIterator[None]:
        async with lane.place(self._held):
            try:
                yield
            except Refused as refusal:
                # A request to wait is meant for all of our requests, not only this one.
                until = time.monotonic() + (refusal.failed.retry_after_s or 0)
                self._not_before = max(self._not_before, until)
                raise

    def _held(self) -> float:
        if (wait_s := self._not_before - time.monotonic()) > MAX_WAIT_S:
            message = f"Wikipedia asked for a pause. Try again in {wait_s:.0f} s."
            raise Refused("rate_limited", message, "retry", wait_s)
        return self._not_before

    async def _fetch(self, url: httpx.URL) -> tuple[httpx.Response, bytes]:
        settings = self._settings
        headers = {"user-agent": self._agent, "accept-encoding": "gzip"}
        try:
            async with (
                asyncio.timeout(settings.deadline_s),
                self._http.stream("GET", url, headers=headers) as response,
            ):
                body = await read_within(response.aiter_bytes(), settings.max_bytes)
        except TimeoutError as error:
            message = f"Wikipedia took over {settings.deadline_s:g} s. Try again, {OFFLINE}."
            raise Refused("timeout", message, "retry") from error
        except httpx.HTTPError as error:
            advice = distrust(error) or f"Check the network and ECHO_WIKIPEDIA_URL, {OFFLINE}."
            message = f"Wikipedia cannot be reached at {self.address}. {advice}"
            raise Refused("unreachable", message, "retry") from error
        if body is None:
            message = f"A reply of Wikipedia's is over {settings.max_bytes:,} bytes."
            raise Refused("too_large", message, "skip")
        if (status := response.status_code) in (408, 429) or status >= 500:
            cause = "rate_limited" if status == 429 else "overloaded"
            message = f"Wikipedia answered HTTP {status}. Try again later."
            raise Refused(cause, message, "retry", _retry_after_s(response))
        return response, body


async def _patiently(attempt: Callable[[], Awaitable[R]]) -> R:
    for _ in range(ATTEMPTS - 1):
        try:
            return await attempt()
        except Refused as refusal:
            wait_s = refusal.failed.retry_after_s
            if wait_s is None or wait_s > MAX_WAIT_S:
                raise
    return await attempt()


def _turned_away(status: int) -> Refused:
    message = (
        f"Wikipedia refused the request with HTTP {status}. "
        f"Check ECHO_CONTACT and ECHO_WIKIPEDIA_URL, {OFFLINE}."
    )
    return Refused("refused", message, "skip" if status in (400, 414) else "stop")


def _raise_for_fault(response: httpx.Response, body: bytes) -> None:
    if response.status_code != 200:
        raise _turned_away(response.status_code)
    if fault := _Envelope.model_validate_json(body).error:
        code = fault.code[:60]
        message = f"Wikipedia answered {code!r}: {fault.info[:200]!r}."
        if code in _TRANSIENT or code.startswith("internal_api_error"):
            wait_s = _retry_after_s(response)
            wait_s = 5 if code == "maxlag" and wait_s is None else wait_s
            cause = _TRANSIENT.get(code, "overloaded")
            raise Refused(cause, f"{message} Try again later.", "retry", wait_s)
        raise Refused("missing" if code == "missingtitle" else "api_error", message, "skip")


def _retry_after_s(response: httpx.Response) -> float | None:
    header = response.headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", header):
        return float(header)
    with contextlib.suppress(ValueError, OverflowError):
        if date := email.utils.parsedate_tz(header):
            return max(email.utils.mktime_tz(date) - time.time(), 0)
    return None
