"""Reads a program's arguments, which are not trusted."""

import json
import re

from pydantic import JsonValue

from echo_core.games import CLICK, COLOURS, SIDE, Action
from echo_orchestrator.exams.arc3.api.sight import Pair
from echo_orchestrator.exams.arc3.world import Refused

MAX_ACTION_ID = 7
QUOTED_CHARS = 60


def quoted(value: object, chars: int = QUOTED_CHARS) -> str:
    text = json.dumps(value)
    return text if len(text) <= chars else f"{text[: chars - 3]}..."


def integer(value: JsonValue, name: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise Refused(f"{name} must be an integer from {low} to {high}, not {quoted(value)}.")
    return value


def listed(value: JsonValue, name: str, most: int) -> list[JsonValue]:
    if not isinstance(value, list) or len(value) > most:
        raise Refused(f"{name} must be a list of at most {most} items, not {quoted(value)}.")
    return value


def colour(value: JsonValue) -> int:
    """A number, or the character that stands for it in a frame."""
    if isinstance(value, str) and re.fullmatch("[0-9a-f]", value):
        return int(value, 16)
    return integer(value, "A color", 0, COLOURS - 1)


def point(value: JsonValue, sides: Pair = (SIDE, SIDE)) -> Pair:
    match value:
        case [row, column] | {"row": row, "col": column}:
            return integer(row, "row", 0, sides[0] - 1), integer(column, "col", 0, sides[1] - 1)
    raise Refused(f"A place is (row, col) or one of echo.targets(), not {quoted(value)}.")


def shift(value: JsonValue) -> Pair:
    match value:
        case [rows, columns]:
            return integer(rows, "dr", -SIDE, SIDE), integer(columns, "dc", -SIDE, SIDE)
    raise Refused(f"A move is (dr, dc), not {quoted(value)}.")


def action(value: JsonValue) -> Action:
    """A key's number, as JSON's keys and the SDK spell it too, or a place to click."""
    if isinstance(value, list | dict):
        return Action(CLICK, *point(value))
    if isinstance(value, str) and re.fullmatch("(ACTION)?[0-7]", value):
        value = int(value[-1])
    number = integer(value, "An action", 0, MAX_ACTION_ID)
    if number == CLICK:
        raise Refused("Action 6 is a click and needs a place: use echo.click(row, col).")
    return Action(number)


def moves(value: JsonValue) -> dict[int, Pair]:
    if not isinstance(value, dict) or not value:
        raise Refused(f"moves must be like {{1: (-1, 0), 2: (1, 0)}}, not {quoted(value)}.")
    stated = {action(key).id: shift(by) for key, by in value.items()}
    if (0, 0) in stated.values():
        raise Refused("Leave an action that moves by (0, 0) out of moves.")
    return stated


def rows(value: JsonValue, name: str) -> list[list[JsonValue]]:
    """A rectangle of strings or of lists."""
    table = [
        listed([*row] if isinstance(row, str) else row, f"A row of {name}", SIDE)
        for row in listed(value, name, SIDE)
    ]
    if len({len(row) for row in table}) != 1 or not table[0]:
        raise Refused(f"{name} needs 1 to {SIDE} rows of one length, and none may be empty.")
    return table
