"""Requests to a MediaWiki API, within Wikimedia's limits. Every fault becomes a `Refused`."""

import asyncio
import email.utils
import os
import re
import time
from dataclasses import dataclass
from typing import Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from echo_core import __version__
from echo_core.errors import InputError, Unavailable
from echo_core.messages import Failed, Remedy
from echo_core.transport import distrust, loopback_address, open_http, read_within

DEFAULT_URL = "https://en.wikipedia.org/w/api.php"
AT_ONCE = 3
PER_MINUTE = 200
MAX_WAIT_S = 30
"""A longer `Retry-After` is handed to the caller, who can show it."""
ATTEMPTS = 3

_TRANSIENT = {
    "maxlag": "rate_limited",
    "ratelimited": "rate_limited",
    "cirrussearch-too-busy-error": "overloaded",
    "cirrussearch-backend-error": "overloaded",
    "readonly": "overloaded",
}
_OFFLINE = "or give a local corpus with `--evidence PATH`"

T = TypeVar("T", bound=BaseModel)


@dataclass(frozen=True)
class Settings:
    url: str
    contact: str = ""
    interval_s: float = 60 / PER_MINUTE
    deadline_s: float = 30
    max_bytes: int = 16 * 2**20

    @classmethod
    def from_environment(cls) -> Self:
        url = os.environ.get("ECHO_WIKIPEDIA_URL", "").strip() or DEFAULT_URL
        contact = os.environ.get("ECHO_CONTACT", "").strip()
        try:
            parts = httpx.URL(url)
        except httpx.InvalidURL:
            parts = httpx.URL()
        if parts.scheme not in ("http", "https") or not parts.host:
            raise InputError(f"ECHO_WIKIPEDIA_URL is no web address. Set one like {DEFAULT_URL}.")
        if not contact and f".{parts.host}".endswith(".wikipedia.org"):
            raise InputError(
                "Wikipedia asks who is searching it. "
                f"Set ECHO_CONTACT to your own e-mail address, {_OFFLINE}."
            )
        if not re.fullmatch(r"[ -~]{0,200}", contact):
            raise InputError("Set ECHO_CONTACT to one line of at most 200 ASCII characters.")
        return cls(url, contact, 0) if loopback_address(url) else cls(url, contact)


class Refused(Unavailable):
    def __init__(
        self, cause: str, message: str, remedy: Remedy, retry_after_s: float | None = None
    ) -> None:
        super().__init__(message)
        self.failed = Failed(
            cause=cause, message=message, remedy=remedy, retry_after_s=retry_after_s
        )


class _Fault(BaseModel):
    code: str
    info: str = ""


class _Envelope(BaseModel):
    error: _Fault | None = None


class Api:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.address = httpx.URL(settings.url).copy_with(userinfo=b"", query=None)
        self._http = open_http(settings.url)
        contact = f" ({settings.contact})" if settings.contact else ""
        self._agent = f"echo-exam/{__version__}{contact} httpx/{httpx.__version__}"
        self._places = asyncio.Semaphore(AT_ONCE)
        self._not_before = 0.0

    async def aclose(self) -> None:
        await self._http.aclose()

    async def get(self, reply: type[T], **params: str) -> T:
        for _ in range(ATTEMPTS - 1):
            try:
                return await self._once(reply, params)
            except Refused as refusal:
                wait_s = refusal.failed.retry_after_s
                if wait_s is None or wait_s > MAX_WAIT_S:
                    raise
        return await self._once(reply, params)

    async def _once(self, reply: type[T], params: dict[str, str]) -> T:
        async with self._places:
            await self._turn()
            response, body = await self._fetch(params)
            try:
                _raise_for_fault(response, body)
                return reply.model_validate_json(body)
            except ValidationError as error:
                message = f"What answers at {self.address} is no MediaWiki API. Check the address."
                raise Refused("bad_reply", message, "retry") from error
            except Refused as refusal:
                # A request to wait is meant for all of our requests, not only this one.
                until = time.monotonic() + (refusal.failed.retry_after_s or 0)
                self._not_before = max(self._not_before, until)
                raise

    async def _turn(self) -> None:
        while (wait_s := self._not_before - time.monotonic()) > 0:
            if wait_s > MAX_WAIT_S:
                message = f"Wikipedia asked for a pause. Try again in {wait_s:.0f} s."
                raise Refused("rate_limited", message, "retry", wait_s)
            await asyncio.sleep(wait_s)
        self._not_before = time.monotonic() + self._settings.interval_s

    async def _fetch(self, params: dict[str, str]) -> tuple[httpx.Response, bytes]:
        settings = self._settings
        params = {"format": "json", "formatversion": "2", "maxlag": "5", **params}
        headers = {"user-agent": self._agent, "accept-encoding": "gzip"}
        try:
            async with (
                asyncio.timeout(settings.deadline_s),
                self._http.stream("GET", settings.url, params=params, headers=headers) as response,
            ):
                body = await read_within(response, settings.max_bytes)
        except TimeoutError as error:
            message = f"Wikipedia took over {settings.deadline_s:g} s. Try again, {_OFFLINE}."
            raise Refused("timeout", message, "retry") from error
        except httpx.HTTPError as error:
            advice = distrust(error) or f"Check the network and ECHO_WIKIPEDIA_URL, {_OFFLINE}."
            message = f"Wikipedia cannot be reached at {self.address}. {advice}"
            raise Refused("unreachable", message, "retry") from error
        if body is None:
            message = f"A reply of Wikipedia's is over {settings.max_bytes:,} bytes."
            raise Refused("too_large", message, "skip")
        return response, body


def _raise_for_fault(response: httpx.Response, body: bytes) -> None:
    status = response.status_code
    wait_s = _retry_after_s(response.headers.get("retry-after", ""))
    if status in (408, 429) or status >= 500:
        cause = "rate_limited" if status == 429 else "overloaded"
        raise Refused(cause, f"Wikipedia answered HTTP {status}. Try again later.", "retry", wait_s)
    if status != 200:
        message = (
            f"Wikipedia refused the request with HTTP {status}. "
            f"Check ECHO_CONTACT and ECHO_WIKIPEDIA_URL, {_OFFLINE}."
        )
        raise Refused("refused", message, "skip" if status in (400, 414) else "stop")
    if fault := _Envelope.model_validate_json(body).error:
        code = fault.code[:60]
        message = f"Wikipedia answered {code!r}: {fault.info[:200]!r}."
        if code in _TRANSIENT or code.startswith("internal_api_error"):
            wait_s = 5 if code == "maxlag" and wait_s is None else wait_s
            cause = _TRANSIENT.get(code, "overloaded")
            raise Refused(cause, f"{message} Try again later.", "retry", wait_s)
        raise Refused("missing" if code == "missingtitle" else "api_error", message, "skip")


def _retry_after_s(header: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", header):
        return float(header)
    date = email.utils.parsedate_tz(header)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else None
