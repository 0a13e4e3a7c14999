"""What a model's episode may do to its game."""

from typing import Protocol

from echo_core.games import Action, Observation
from echo_orchestrator.exams.arc3.records import Ending


class Refused(Exception):
    """A call that was not carried out. The program is told why, and may go on."""


class Over(Exception):
    """The episode has ended, and its program ends with it."""

    def __init__(self, ending: Ending, message: str) -> None:
        super().__init__(message)
        self.ending = ending


class World(Protocol):
    observation: Observation

    async def act(self, action: Action) -> Observation:
        """Raises Refused for an action that the gate blocks, and Over in place of one too many."""
