"""Which container holds which episode's files."""

import contextlib
import threading
from collections import defaultdict

from echo_core.errors import InputError, Unavailable
from echo_core.messages import Failed
from echo_core.workspace import MAX_DIFF_CHARS, Checkout, Command, Ran, Trial, Tried
from echo_sandbox.workspace import testbed
from echo_sandbox.workspace.container import Container

UNDONE = (
    "\n[This command's changes were undone, and files outside the repository are gone: they "
    f"could not be recorded as a diff of at most {MAX_DIFF_CHARS:,} characters. "
    "Keep large files out of /testbed.]"
)


class Episodes:
    def __init__(self) -> None:
        self._checkouts: dict[str, Checkout] = {}
        self._containers: dict[str, Container] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def open(self, checkout: Checkout) -> None:
        with self._locks[checkout.episode]:
            self._hold(checkout)

    def checkout(self, episode: str) -> Checkout:
        if checkout := self._checkouts.get(episode):
            return checkout
        raise InputError(f"The workspace has no episode {episode}. Open it first.")

    def run(self, command: Command) -> Ran | Failed:
        episode = command.episode
        with self._locks[episode]:
            before = self.checkout(episode)
            try:
                container = self._hold(before)
                tried = testbed.run(container, command)
                diff = testbed.diff(container)
            except Unavailable as error:
                self._discard(episode)
                return Failed(cause="docker", message=str(error), remedy="retry")
            if diff is None:
                self._discard(episode)
                output = tried.output + UNDONE
                return Ran(exit_code=tried.exit_code, output=output, diff=before.diff)
            self._checkouts[episode] = before.model_copy(update={"diff": diff})
            return Ran(exit_code=tried.exit_code, output=tried.output, diff=diff)

    def trial(self, trial: Trial) -> Tried:
        image = self.checkout(trial.episode).image
        with contextlib.closing(testbed.start(image, trial.diff, trial.episode)) as container:
            return testbed.run(container, trial)

    def close(self, episode: str) -> None:
        with self._locks[episode]:
            self._checkouts.pop(episode, None)
            self._discard(episode)

    def close_all(self) -> None:
        """Waits for no command."""
        for episode in list(self._containers):
            self._discard(episode)

    def _hold(self, checkout: Checkout) -> Container:
        episode = checkout.episode
        container = self._containers.get(episode)
        if container and self._checkouts[episode] == checkout and container.is_running():
            return container
        container = testbed.start(checkout.image, checkout.diff, episode)
        self._discard(episode)
        self._containers[episode], self._checkouts[episode] = container, checkout
        return container

    def _discard(self, episode: str) -> None:
        if container := self._containers.pop(episode, None):
            container.close()
