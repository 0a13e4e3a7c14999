"""What a model may predict of an action, and how acting judges it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from echo_orchestrator.exams.arc3.api import arguments
from echo_orchestrator.exams.arc3.api.effects import Effect
from echo_orchestrator.exams.arc3.api.sight import Pair, Scene
from echo_orchestrator.exams.arc3.world import Refused

Verdict = Literal["confirmed", "contradicted", "unknown"]
FORMS = '{"color":c,"move":(dr,dc)}, {"pixel":(r,c),"color":c}, "nothing" or "level"'


@dataclass(frozen=True, slots=True)
class Moves:
    colour: int
    shift: Pair

    def __str__(self) -> str:
        return f"moves color {self.colour} by {self.shift}"


@dataclass(frozen=True, slots=True)
class Paints:
    point: Pair
    colour: int

    def __str__(self) -> str:
        return f"turns pixel {self.point} to color {self.colour}"


NOTHING, LEVEL = "changes nothing", "completes the level"
Prediction = Moves | Paints | str


def read(change: JsonValue) -> Prediction:
    if isinstance(change, dict):
        change = {"color" if key == "colour" else key: value for key, value in change.items()}
    match change:
        case "nothing":
            return NOTHING
        case "level":
            return LEVEL
        case {"color": colour, "move": shift, **rest} if not rest:
            return Moves(arguments.colour(colour), arguments.shift(shift))
        case {"pixel": point, "color": colour, **rest} if not rest:
            return Paints(arguments.point(point), arguments.colour(colour))
    raise Refused(f"A predicted change is {FORMS}, not {arguments.quoted(change)}.")


def vacuity(prediction: Prediction, scene: Scene) -> str | None:
    """Why no action could bear it out."""
    match prediction:
        case Moves(shift=(0, 0)):
            return "a move by (0, 0) predicts no change"
        case Moves(colour=colour) if not scene.areas[colour]:
            return f"nothing has color {colour}"
        case Paints(point, colour) if scene.pixels[point] == colour:
            return "the pixel has that color already"
    return None


def judge(prediction: Prediction, effect: Effect) -> tuple[Verdict, str]:
    if prediction == LEVEL:
        return _verdict(effect.completed), ""
    if prediction == NOTHING:
        return _verdict(effect.idle), ""
    if effect.new_scene:
        return "unknown", "the whole scene was replaced"
    if isinstance(prediction, Paints):
        painted = bool(effect.after.pixels[prediction.point] == prediction.colour)
        if painted and not effect.changed[prediction.point]:
            return "unknown", "that pixel belongs to a counter"
        return _verdict(painted), ""
    assert isinstance(prediction, Moves)
    shifts = [one.shift for one in effect.moved if one.old.colour == prediction.colour]
    either = (effect.before.pixels == prediction.colour) | (
        effect.after.pixels == prediction.colour
    )
    if not shifts and (either & effect.changed).any():
        return "unknown", "that color changed, but no object of it could be matched"
    return _verdict(prediction.shift in shifts), ""


def _verdict(held: bool) -> Verdict:
    return "confirmed" if held else "contradicted"
