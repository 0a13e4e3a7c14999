"""Chooses the llama-server program, and the GPUs that it may use."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from echo_core import conda
from echo_core.digests import file_sha256
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_relay.hub_models import progress

LOCK = Path(__file__).with_name("llama.lock.json")
IN_THE_IMAGE = "/opt/llama/bin/llama-server"
PINNED_CPU, PINNED_GPU = "pinned-cpu", "pinned-gpu"
"""What ECHO_LLAMA_SERVER may hold in place of a program."""
LIST_DEADLINE_S = 30
WAY_OUT = f"ECHO_LLAMA_SERVER={PINNED_CPU} uses the kit's own build on the CPU."

_GPU = re.compile(r"^ +(\w+: .+) \([1-9]\d* MiB, \d+ MiB free\)\s*$", re.MULTILINE)
"""BLAS is listed as a device too, with 0 MiB."""


@dataclass(frozen=True)
class Build:
    program: Path
    pinned: bool = False
    gpus: tuple[str, ...] = ()
    """As the program names them. With none, it is held to the CPU."""
    remark: str = ""
    """Why a program on PATH was passed over."""

    @property
    def standard(self) -> bool:
        """True for what the relay's image also has."""
        return self.pinned and not self.gpus

    @property
    def place(self) -> str:
        return "; ".join(self.gpus) or "the CPU"

    def __str__(self) -> str:
        return f"{'the pinned llama.cpp' if self.pinned else self.program} on {self.place}"


def choose_build(*, fetch: bool = True) -> Build:
    """Fetches the pinned build only if it must be asked for its GPUs, and only with `fetch`."""
    named = os.environ.get("ECHO_LLAMA_SERVER")
    if named == IN_THE_IMAGE:
        return Build(Path(named), pinned=True)
    pinned = Build(_prefix() / "bin" / "llama-server", pinned=True)
    if named == PINNED_CPU:
        return pinned
    if named == PINNED_GPU:
        if gpus := _pinned_gpus(pinned, fetch):
            return replace(pinned, gpus=gpus)
        raise InputError(f"The pinned llama.cpp finds no GPU. Install its Vulkan driver. {WAY_OUT}")
    if named:
        if not (program := _which(os.path.expanduser(named))):  # noqa: PTH111 (Path drops `./`)
            raise InputError(
                f"ECHO_LLAMA_SERVER names {named}, which is no program. Fix or unset it."
            )
        return Build(program, gpus=_gpus(program))
    if program := _which("llama-server"):
        try:
            if gpus := _gpus(program):
                return Build(program, gpus=gpus)
            pinned = replace(pinned, remark=f"{program} lists no GPU, so it is not used.")
        except InputError as error:  # nobody asked for this program, so it stops no run
            pinned = replace(pinned, remark=f"{error} Until then it is not used.")
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):  # that build has Metal
        return replace(pinned, gpus=_pinned_gpus(pinned, fetch))
    return pinned


def _pinned_gpus(pinned: Build, fetch: bool) -> tuple[str, ...]:
    if fetch or conda.installed(LOCK, _prefix()):
        return _gpus(fetched(pinned).program)
    return ("the GPUs that it finds, once that run has fetched it",)


def fetched(build: Build) -> Build:
    if build.program.is_relative_to(_prefix()) and not conda.installed(LOCK, _prefix()):
        progress("Getting llama.cpp")
        try:
            conda.install(LOCK, _prefix())
        except Unavailable as error:
            raise Unavailable(f"{error} Or name a llama-server in ECHO_LLAMA_SERVER.") from error
    return build


def environment() -> dict[str, str]:
    """The program gets no key of the user's, and no setting that the run does not record."""
    hidden = ("LLAMA_", "OPENROUTER_", "OPENAI_", "ECHO_", "HF_", "ANTHROPIC_", "CLAUDE_")
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(hidden) and not name.lower().endswith(("_proxy", "_api_key"))
    }


def last_words(log: str) -> str:
    return _printable(" | ".join(log.splitlines()[-6:]))[-800:] or "nothing"


def _prefix() -> Path:
    return cache_dir() / "programs" / f"llama.cpp-{file_sha256(LOCK)[:12]}"


def _which(name: str) -> Path | None:
    found = shutil.which(name)
    return Path(found).absolute() if found else None


def _gpus(program: Path) -> tuple[str, ...]:
    # A file in place of a pipe, which a lingering child would hold open.
    with tempfile.TemporaryFile() as output:
        try:
            code = subprocess.call(
                [program, "--list-devices"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environment(),
                timeout=LIST_DEADLINE_S,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(
                f"`{program} --list-devices` did not end in {LIST_DEADLINE_S} s. "
                f"Check the GPU's driver. {WAY_OUT}"
            ) from None
        except OSError as error:
            raise InputError(f"{program} does not start: {error.strerror}. Repair it.") from error
        output.seek(0)
        said = output.read(2**20).decode(errors="replace")
    if code:
        raise InputError(
            f"`{program} --list-devices` fails (exit {code}: {last_words(said)}). "
            "Repair or update it, or the GPU's driver."
        )
    return tuple(_printable(name)[:200] for name in _GPU.findall(said))


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
