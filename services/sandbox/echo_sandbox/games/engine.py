"""One game on the official SDK: offline, and with resets that restart only the level."""

import logging
import os
import random

import numpy as np
from arc_agi import Arcade, OperationMode
from arcengine import FrameDataRaw, GameAction
from numpy.typing import NDArray
from pydantic import ValidationError

from echo_core.games import CLICK, RESET, SIDE, Action
from echo_core.messages import describe
from echo_sandbox.games.wire import Opening, Seen, as_digits


class Misbehaved(Exception):
    """Its message completes a sentence about the game or the explorer."""


class _Complaints(logging.Handler):
    """The SDK answers a game's exception with None, and tells only its log of the cause."""

    first: logging.LogRecord | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or record

    def cause(self) -> BaseException:
        raised = self.first and self.first.exc_info and self.first.exc_info[1]
        return raised or Misbehaved("does not define its class, as a subclass of ARCBaseGame")


class Engine:
    """It owns its process, whose variables and random generators it sets."""

    frame: NDArray[np.uint8]
    seen: Seen

    def __init__(self, opening: Opening) -> None:
        # Importing the SDK reads `.env`, and OPERATION_MODE there would override OFFLINE.
        os.environ.clear()
        random.seed(opening.seed)
        np.random.seed(opening.seed)
        self._complaints = _Complaints(logging.ERROR)
        log = logging.Logger("sdk")
        log.addHandler(self._complaints)
        self._arcade = Arcade(
            operation_mode=OperationMode.OFFLINE, environments_dir=str(opening.folder), logger=log
        )
        env = self._arcade.make(opening.game_id, seed=opening.seed)
        if env is None:
            raise self._complaints.cause()
        self._env = env
        # Set before the opening reset, it would keep the scorecard at 0.
        os.environ["ONLY_RESET_LEVELS"] = "true"
        self._look(env.observation_space)

    def act(self, action: Action) -> None:
        if action.id == RESET:
            self._look(self._env.reset())
        else:
            place = {"x": action.column, "y": action.row} if action.id == CLICK else None
            self._look(self._env.step(GameAction.from_id(action.id), data=place))

    def score(self) -> float:
        card = self._arcade.get_scorecard()
        assert card
        return float(card.score)

    def _look(self, answer: FrameDataRaw | None) -> None:
        if answer is None:
            raise self._complaints.cause()
        frame = np.asarray(answer.frame[-1] if answer.frame else ())
        whole = frame.shape == (SIDE, SIDE) and frame.dtype.kind in "iu"
        if not whole or frame.min() < 0 or frame.max() > 15:
            raise Misbehaved(f"gave a frame that is not {SIDE}×{SIDE} pixels of colours 0 to 15")
        self.frame = frame.astype(np.uint8)
        fields = {
            "digits": as_digits(self.frame.tobytes()),
            "state": answer.state.name,
            "levels": answer.levels_completed,
            "available": answer.available_actions,
        }
        try:
            self.seen = Seen.model_validate(fields)
        except ValidationError as error:
            raise Misbehaved(f"gave an impossible answer ({describe(error)})") from error
