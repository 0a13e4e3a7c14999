"""`claude-code/<name>`: one headless `claude -p` for each call, on the user's subscription."""

import contextlib
import errno
import os
import re
import shutil
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from echo_core.errors import InputError, Unavailable
from echo_core.messages import Failed
from echo_core.relay import OTHER_MODEL, Call, Chat, Model, Price, Quote, Reply
from echo_relay.endpoint import LOOKUP_DEADLINE_S, Announce
from echo_relay.fields import as_count, as_text, as_usd, at, parse
from echo_relay.program import Exit, run_program
from echo_relay.provider import Provider, no_price, price_of
from echo_relay.refusals import NO_STATUS
from echo_relay.replies import Reader

FREE = Decimal(0)
MAX_CONCURRENCY = 4
CAVEAT = "Claude Code adds its own prompt and environment, and takes no temperature or seed."
PREFIX = "Respond to the following.\n\n"
"""A prompt that began with a slash would be taken as a command."""
DEFAULT_SYSTEM = "Answer the user's message."
FLAGS = (
    *("--tools", "", "--strict-mcp-config", "--safe-mode", "--disable-slash-commands"),
    *("--no-session-persistence", "--max-turns", "1"),
)
SETTINGS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "0"}
KIT_VARIABLES = r"(ECHO|OPENROUTER|OPENAI|LLAMA|HF)_.*|HUGGING.*|.*_(API_KEY|KEY_FILE)"
BILLING_VARIABLES = r"ANTHROPIC_(API_KEY|AUTH_TOKEN|PROFILE|FEDERATION_.*)|CLAUDE_CODE_USE_.*"
"""Each would move the call from the subscription to an account that pays for it."""
OVERRIDES = r"CLAUDE_CODE_EFFORT_LEVEL|MAX_THINKING_TOKENS|ANTHROPIC_.*MODEL"
"""Each would beat the plan's effort or model."""
HIDDEN = re.compile(f"{KIT_VARIABLES}|{BILLING_VARIABLES}|{OVERRIDES}")
MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
ON_CREDITS = re.compile(r"fable|mythos|\[1m\]", re.IGNORECASE)
"""Models that a subscription may bill to usage credits, which `-p` does without asking."""
FAMILY = re.compile(r"(opus|sonnet|haiku|fable|mythos)((?:-\d{1,2}(?!\d))*)")
INPUT_COUNTERS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeCode(Provider):
    def __init__(self, name: str) -> None:
        found = shutil.which("claude")
        if not found:
            raise InputError(
                "There is no `claude` program on the relay's PATH. Install Claude Code and log in."
            )
        self._program = str(Path(found).absolute())
        self._name = name
        login = os.environ.get("CLAUDE_CODE_OAUTH_TOKEN", "")
        self._reader = Reader("Claude Code", login, lambda _: FREE)

    async def quote(self, model: Model) -> Quote:
        if model.reasoning_effort in ("none", "minimal"):
            raise InputError("Claude Code's lowest effort is low. Set another reasoning_effort.")
        try:
            done = await self._run(["--version"], "", LOOKUP_DEADLINE_S)
        except TimeoutError:
            raise Unavailable("`claude --version` does not end. Check the installation.") from None
        version = self._reader.brief(done.output.decode(errors="replace"))
        if done.code or not version:
            raise InputError("`claude --version` fails. Install Claude Code again.")
        if model.price is None and (why := next(_billing(self._name), None)):
            raise no_price(f"Claude Code may bill these calls ({why})")
        for path, name in _set_by_settings("CLAUDE_CODE_EFFORT_LEVEL"):
            if model.reasoning_effort:
                raise InputError(f"{name} in {path} beats the plan's effort. Remove it there.")
        price = model.price or Price()
        return Quote(
            price=price,
            subscription=price.free,
            max_concurrency=MAX_CONCURRENCY,
            logprobs=False,
            identity={"claude_code": version},
            caveat=CAVEAT,
        )

    async def chat(self, call: Call, announce: Announce) -> Reply:
        chat = call.chat
        deadline_s = chat.model.deadline_s
        billed = not (price_of(call) or Price()).free
        try:
            done = await self._run(
                _arguments(self._name, chat),
                _prompt(chat),
                deadline_s,
                CLAUDE_CODE_MAX_OUTPUT_TOKENS=str(chat.max_tokens),
            )
        except TimeoutError:
            what = f"did not finish within deadline_s = {deadline_s:g}"
            return self._lost("deadline", what, billed)
        except ValueError:
            what = "cannot take this system prompt. Shorten it, and remove any NUL character."
            return self._reader.failed("bad_request", "skip", FREE, what)
        return self._read(done, billed)

    async def _run(self, arguments: list[str], stdin: str, deadline_s: float, **more: str) -> Exit:
        kept = {name: value for name, value in os.environ.items() if not HIDDEN.fullmatch(name)}
        command = [self._program, *arguments]
        try:
            return await run_program(command, stdin, kept | SETTINGS | more, deadline_s)
        except TimeoutError:
            raise
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise ValueError(error.strerror) from error
            raise InputError(
                f"`claude` does not start: {error.strerror}. Check the installation."
            ) from error

    def _lost(self, cause: str, what: str, billed: bool) -> Failed:
        if billed:
            return self._reader.lost(cause, what)
        advice = "The call may have used quota: `resume --retry-unknown` orders it again."
        return self._reader.failed(cause, "ask", FREE, f"{what}. {advice}")

    def _read(self, done: Exit, billed: bool) -> Reply:
        reader = self._reader
        data = parse(done.output)
        if isinstance(data, list):  # the user's `verbose` setting puts other events first
            data = data[-1] if data else None
        if not isinstance(at(data, "is_error"), bool):
            if done.code < 0:
                return self._lost("connection_lost", f"was ended by signal {-done.code}", billed)
            said = reader.brief((done.errors or done.output).decode(errors="replace"))
            what = f"gave no result (exit {done.code}: {said}). Update it, then resume."
            return reader.failed("bad_setup", "stop", None if billed else FREE, what)
        text, served = as_text(at(data, "result")), self._served(data)
        facts = self._usage(data, billed)
        facts["served_model"] = reader.brief(", ".join(served)) or None
        cost_usd, reason = facts["cost_usd"], at(data, "stop_reason") or "end_turn"
        if at(data, "is_error") or done.code:
            reason = "max_tokens" if "output token maximum" in text else reason
            if reason in ("max_tokens", "model_context_window_exceeded", "refusal", "tool_use"):
                return reader.ended("", [reason], facts)
            status = as_count(at(data, "api_error_status")) or NO_STATUS
            return reader.refusal(min(status, 599), text, {}, cost_usd)
        if not as_count(at(data, "num_turns")):
            what = "did not pass the prompt to the model. Update it."
            return reader.failed("bad_request", "skip", cost_usd, what)
        if len(served) > 1 or any(_is_another(self._name, one) for one in served):
            what = f"fell back from {self._name} to {facts['served_model']}. Use another model."
            return reader.failed(OTHER_MODEL, "skip", cost_usd, what)
        return reader.ended(text, [reason], facts)

    def _served(self, data: object) -> list[str]:
        """Without the small model that does the program's own chores."""
        models = at(data, "modelUsage")
        used = sorted(map(as_text, models)) if isinstance(models, dict) else []
        return [one for one in used if "haiku" in self._name or "haiku" not in one] or used

    def _usage(self, data: object, billed: bool) -> dict[str, Any]:
        counted = [as_count(at(data, "usage", name)) for name in INPUT_COUNTERS]
        list_usd = as_usd(at(data, "total_cost_usd"))
        return {
            "cost_usd": list_usd if billed else FREE,
            "estimate_usd": None if billed else list_usd,
            "input_tokens": None if counted[0] is None else sum(filter(None, counted)),
            "output_tokens": as_count(at(data, "usage", "output_tokens")),
            "provider": "Claude Code",
        }


def _is_another(asked: str, served: str) -> bool:
    """By family, and by version where the plan names one. An alias such as `best` tells neither."""
    ours, theirs = FAMILY.search(asked.lower()), FAMILY.search(served.lower())
    if not ours or not theirs or "plan" in asked:  # `opusplan` answers with Sonnet
        return False
    versions = {found[2].removesuffix("-0") for found in (ours, theirs)} - {""}
    return ours[1] != theirs[1] or len(versions) > 1


def _settings() -> Iterator[tuple[Path, object]]:
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    for path in (own / "settings.json", *(Path(one, "managed-settings.json") for one in MANAGED)):
        with contextlib.suppress(OSError):
            yield path, parse(path.read_bytes())


def _set_by_settings(pattern: str) -> Iterator[tuple[Path, str]]:
    """The program sets these for itself, so the kit cannot hide them."""
    for path, settings in _settings():
        if isinstance(env := at(settings, "env"), dict):
            yield from ((path, name) for name in env if env[name] and re.fullmatch(pattern, name))


def _billing(name: str) -> Iterator[str]:
    """The reasons to doubt that a subscription covers this model."""
    yield from (f"apiKeyHelper in {path}" for path, one in _settings() if at(one, "apiKeyHelper"))
    yield from (f"{one} in {path}" for path, one in _set_by_settings(BILLING_VARIABLES))
    if ON_CREDITS.search(name):
        yield f"{name} may draw on usage credits"


def _arguments(name: str, chat: Chat) -> list[str]:
    system = "\n\n".join(turn.content for turn in chat.messages if turn.role == "system")
    if system.startswith("-"):  # it must not look like a flag
        system = f" {system}"
    effort = chat.model.reasoning_effort
    return [
        *("-p", "--output-format", "json", "--model", name),
        *("--system-prompt", system or DEFAULT_SYSTEM),
        *FLAGS,
        *(("--effort", effort) if effort else ()),
    ]


def _prompt(chat: Chat) -> str:
    """The program takes one message, so a conversation goes in as its transcript."""
    turns = [turn for turn in chat.messages if turn.role != "system"]
    if len(turns) == 1:
        return PREFIX + turns[0].content
    return PREFIX + "\n\n".join(f"{turn.role.title()}: {turn.content}" for turn in turns)
