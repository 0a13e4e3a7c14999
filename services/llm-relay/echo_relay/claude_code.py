"""`claude-code/<name>`: one headless `claude -p` for each call, on the user's subscription."""

import errno
import os
import re
import shutil
from decimal import Decimal
from pathlib import Path
from typing import Any

from echo_core.errors import InputError, Unavailable
from echo_core.messages import MAX_TEXT_CHARS, Failed
from echo_core.relay import Call, Chat, Model, Price, Quote, Reply, Truncated
from echo_relay.endpoint import LOOKUP_DEADLINE_S, Announce
from echo_relay.fields import as_count, as_text, as_usd, at, parse
from echo_relay.program import Exit, run_program
from echo_relay.provider import Provider
from echo_relay.replies import FAULTS, Reader, cause_of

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
KIT_VARIABLES = ("ECHO_", "OPENROUTER_", "OPENAI_", "LLAMA_", "HF_", "HUGGING")
BILLING_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_")
"""Each would move the call from the subscription to an account that pays for it."""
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
        return Quote(
            price=Price(),
            subscription=True,
            max_concurrency=MAX_CONCURRENCY,
            identity={"claude_code": version},
            caveat=CAVEAT,
        )

    async def chat(self, call: Call, announce: Announce) -> Reply:
        chat = call.chat
        deadline_s = chat.model.deadline_s
        try:
            done = await self._run(
                _arguments(self._name, chat),
                _prompt(chat),
                deadline_s,
                CLAUDE_CODE_MAX_OUTPUT_TOKENS=str(chat.max_tokens),
            )
        except TimeoutError:
            return self._lost("deadline", f"did not finish within deadline_s = {deadline_s:g}")
        except ValueError:
            what = "cannot take this system prompt. Shorten it, and remove any NUL character."
            return self._reader.failed("bad_request", "skip", FREE, what)
        return self._read(done)

    async def _run(self, arguments: list[str], stdin: str, deadline_s: float, **more: str) -> Exit:
        hidden = KIT_VARIABLES + BILLING_VARIABLES
        kept = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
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

    def _lost(self, cause: str, what: str) -> Failed:
        advice = "The call may have used quota: `resume --retry-unknown` orders it again."
        return self._reader.failed(cause, "ask", FREE, f"{what}. {advice}")

    def _read(self, done: Exit) -> Reply:
        reader = self._reader
        data = parse(done.output)
        if isinstance(data, list):  # the user's `verbose` setting puts other events first
            data = data[-1] if data else None
        if not isinstance(at(data, "is_error"), bool):
            if done.code < 0:
                return self._lost("connection_lost", f"was ended by signal {-done.code}")
            said = reader.brief((done.errors or done.output).decode(errors="replace"))
            what = f"gave no result (exit {done.code}: {said}). Update it, then resume."
            return reader.failed("bad_setup", "stop", FREE, what)
        text = as_text(at(data, "result"))
        failed = at(data, "is_error") or done.code
        stop_reason = at(data, "stop_reason")
        if stop_reason in ("max_tokens", "model_context_window_exceeded") or (
            failed and "output token maximum" in text
        ):
            partial = "" if failed else reader.scrub(text[:MAX_TEXT_CHARS])
            return Truncated(partial_text=partial, **self._usage(data))
        if stop_reason == "refusal":
            cause, what = "content_filter", "withheld the reply. Use another model."
        elif stop_reason == "tool_use":
            cause, what = "tool_call", "called a tool, though none was offered. Use another model."
        elif failed:
            return self._refusal(as_count(at(data, "api_error_status")), reader.brief(text))
        elif not as_count(at(data, "num_turns")):
            cause, what = "bad_request", "did not pass the prompt to the model. Update it."
        else:
            return reader.answer(text, self._usage(data))
        return reader.failed(cause, "skip", FREE, what)

    def _refusal(self, status: int | None, detail: str) -> Failed:
        said = f"said: {detail.rstrip('.') or 'an error, with no words'}."
        if status == 429 or re.search(r"usage limit|limit reached|hit your \w* ?limit", detail):
            what = f"{said} Resume when the subscription's quota has renewed."
            return self._reader.failed("quota_spent", "stop", FREE, what)
        cause = cause_of(status or 400, None, detail)
        if status == 401 or (status is None and cause != "context_overflow"):
            what = f"{said} Check that `claude` is logged in and online, then resume."
            return self._reader.failed("no_login", "stop", FREE, what)
        remedy, advice = FAULTS[cause]
        return self._reader.failed(cause, remedy, FREE, f"{said} {advice}")

    def _usage(self, data: object) -> dict[str, Any]:
        counted = [as_count(at(data, "usage", name)) for name in INPUT_COUNTERS]
        models = at(data, "modelUsage")
        served = ", ".join(sorted(models)) if isinstance(models, dict) else ""
        return {
            "cost_usd": FREE,
            "estimate_usd": as_usd(at(data, "total_cost_usd")),
            "input_tokens": None if counted[0] is None else sum(filter(None, counted)),
            "output_tokens": as_count(at(data, "usage", "output_tokens")),
            "provider": "Claude Code",
            "served_model": self._reader.brief(served) or None,
        }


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
