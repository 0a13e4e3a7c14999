"""What a model is told: the API, the consequences of a turn, and the notes that last."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from pydantic import JsonValue

from echo_core.games import CLICK, Action
from echo_orchestrator.exams.arc3.api.hypotheses import FORMS
from echo_orchestrator.exams.arc3.records import Event

MAX_NOTES_CHARS = 700
MAX_CONSEQUENCES_CHARS = 600
MOVED_TOLD = 3

_PLAN = """\
echo.plan(target or (r,c)) -> {actions,reason}: a route for what you control; [] if it abstains
echo.plan(map=rows,start=(r,c),goal=(r,c),walls=["#"])
"""


def help_text(planner: bool) -> str:
    return f"""\
echo.act(n), echo.click(r,c) -> {{changed,moved,level_up,terminal}}; act(0) restarts the level
echo.sequence([n or (r,c),...]) -> their effects; stops when a level ends
echo.observe() -> {{frame[r][c],available,levels,terminal}}
echo.objects(), echo.targets() -> [{{color,size,row,col,box}}], likeliest target first
echo.agency() -> {{found,row,col,moves}}: what you control; try each key first
echo.delta() -> the last effect, with pixels
{_PLAN if planner else ""}\
echo.hypothesis(n or (r,c), change) -> {{verdict}}: acts to test it; confirmed ones become facts. \
change: {FORMS}
echo.crop(r0,c0,r1,c1) -> rows, ends exclusive; echo.ascii(rows) -> text"""


def named(action: Action) -> str:
    return f"click({action.row},{action.column})" if action.id == CLICK else f"act({action.id})"


def line(head: str, items: Sequence[str], chars: int) -> str:
    """The latest items that fit, each whole, and how many were left out."""
    kept: list[str] = []
    for item in reversed(items):
        if len("; ".join([f"{head}: ({len(items)} earlier)", item, *kept])) > chars:
            break
        kept.insert(0, item)
    earlier = [f"({len(items) - len(kept)} earlier)"] if len(kept) < len(items) else []
    return f"{head}: {'; '.join([*earlier, *kept])}" if kept else ""


def lines(sections: Iterable[tuple[str, Sequence[str], int]], chars: int, scale: int) -> str:
    """Each section has its own most characters, and the earlier ones are served first."""
    written, chars = [], chars * scale
    for head, items, most in sections:
        if text := line(head, items, min(most * scale, chars)):
            written.append(text)
            chars -= len(text) + 1
    return "\n".join(written)


def consequences(events: Sequence[Event], scale: int = 1) -> str:
    actions = [event.detail for event in events if event.kind == "action"]
    outcomes = Counter(map(_outcome, actions))
    totals = [f"{count} {outcome}" for outcome, count in outcomes.items()]
    runs = [(text, len(list(same))) for text, same in groupby(map(_told, actions))]
    tested = [e.detail for e in events if e.kind == "hypothesis"]
    refused = [str(e.detail["message"]) for e in events if e.kind == "refused"]
    abstained = [str(e.detail["abstained"]) for e in events if "abstained" in e.detail]
    sections = [
        (f"Actions ({len(actions)})", totals or ["none was taken"], 140),
        ("Tested", [f"{test['claim']}: {test['verdict']}" for test in tested], 180),
        ("Refused", refused[-1:], 240),
        ("No plan", abstained[-1:], 180),
        ("Effects", [text if n == 1 else f"{n}x {text}" for text, n in runs], 320),
    ]
    return lines(sections, MAX_CONSEQUENCES_CHARS, scale)


def _outcome(effect: dict[str, JsonValue]) -> str:
    if effect["level_up"]:
        return "completed a level"
    if effect["state"] == "GAME_OVER":
        return "ended the game (act(0) restarts)"
    return "changed something" if effect["changed"] else "did nothing"


def _told(effect: dict[str, JsonValue]) -> str:
    name = (
        f"click({effect['row']},{effect['col']})" if "row" in effect else f"act({effect['action']})"
    )
    moved = effect["moved"]
    if effect["level_up"] or effect["terminal"] or not effect["changed"]:
        return f"{name} {_outcome(effect)}"
    if isinstance(moved, list) and moved:
        shown = [one for one in moved[:MOVED_TOLD] if isinstance(one, dict)]
        return f"{name} moved " + ", ".join(f"color {m['color']} by {m['by']}" for m in shown)
    return f"{name} changed {effect['changed']} pixels"
