"""A program written for a release keeps working: no name disappears, and none becomes required."""

import json
from pathlib import Path

import pytest

from support import surface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/commands.json"))
COMPARED = {
    "commands": lambda then: (then, surface.commands()),
    "openapi": lambda then: (surface.routes(then), surface.routes(surface.openapi())),
    "mcp": lambda then: (surface.tools(then), surface.tools(surface.mcp_tools())),
    "python": lambda then: (then, surface.python_names(then)),
}


def breaks(then, now):
    for name, parts in then.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        yield from (f"{name}: {part} is gone" for part in parts.keys() - now[name].keys())
        for part, required in now[name].items():
            outer = part.rpartition(".")[0]
            reachable = outer in parts or outer not in now[name]
            if required and reachable and not parts.get(part):
                yield f"{name}: {part} is now required"


@pytest.mark.parametrize("kind", COMPARED)
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_all_that_a_release_offered_is_still_there(release, kind):
    then, now = COMPARED[kind](json.loads((release / f"{kind}.json").read_bytes()))
    assert any(then.values())
    assert list(breaks(then, now)) == []


@pytest.mark.parametrize(
    ("now", "found"),
    [
        ({}, ["run is gone"]),
        ({"run": {}}, ["run: in.plan is gone"]),
        ({"run": {"in.plan": True}}, ["run: in.plan is now required"]),
        ({"run": {"in.plan": False, "in.seed": True}}, ["run: in.seed is now required"]),
        ({"run": {"in.plan": False, "in.more": False, "in.more.seed": True}, "new": {}}, []),
    ],
)
def test_a_loss_or_a_new_demand_is_a_break_and_an_addition_is_none(now, found):
    assert list(breaks({"run": {"in.plan": False}}, now)) == found
