"""Pulls an image from Docker Hub, through the failures that pass."""

import re
import sys

import tenacity

from echo_core.errors import Unavailable
from echo_orchestrator.containers.engine import call, engine

TRIES = 4
FIRST_PAUSE_S = 2
LASTING = re.compile(
    r"no space left|disk quota|lchown|insufficient UIDs|cannot be mapped|manifest unknown"
    r"|not found|denied|unauthorized|not installed|no answer came",
    re.IGNORECASE,
)


def pull(name: str, *, tries: int = TRIES, timeout_s: float | None = None) -> None:
    """The engine keeps the layers that came whole, so a later try asks only for the rest."""

    def passes(error: BaseException) -> bool:
        return isinstance(error, Unavailable) and not LASTING.search(str(error))

    def tell(state: tenacity.RetryCallState) -> None:
        print(f"That pull failed. Trying again in {state.upcoming_sleep:g} s…", file=sys.stderr)

    patient = tenacity.Retrying(
        retry=tenacity.retry_if_exception(passes),
        stop=tenacity.stop_after_attempt(tries),
        wait=tenacity.wait_exponential(FIRST_PAUSE_S),
        before_sleep=tell,
        reraise=True,
    )
    # Podman assumes no registry.
    source = f"docker.io/{name}" if engine().podman else name
    patient(call, ["docker", "pull", "-q", source], what=f"Pulling {name}", timeout_s=timeout_s)
