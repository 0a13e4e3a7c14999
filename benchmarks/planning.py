"""Does following `echo.plan()` reach its target in real games, from pixels alone?

python -m benchmarks.planning GAMES_FOLDER GAME...

It tries each arrow key, then plans to the likeliest target eight times, and checks each arrival.
The baseline takes as many random arrow keys from the same place.
"""

import argparse
import asyncio
import logging
import os
import random

import arc_agi
from arcengine import GameAction

from echo_core.games import Observation
from echo_orchestrator.exams.arc3.api import Api

PLANS = 8
BASELINE_WALKS = 5


class LiveWorld:
    def __init__(self, folder, game):
        os.environ.pop("OPERATION_MODE", None)  # It would override the offline mode.
        mode = arc_agi.OperationMode.OFFLINE
        arcade = arc_agi.Arcade(operation_mode=mode, environments_dir=folder)
        self._env = arcade.make(game, seed=0)
        if self._env is None:
            raise SystemExit(f"{folder} holds no game {game}.")
        self.taken = []
        self._see(self._env.observation_space)

    def _see(self, raw):
        self.observation = Observation(
            frame=["".join(f"{pixel:x}" for pixel in row) for row in raw.frame[-1].tolist()],
            state=raw.state.name,
            levels=raw.levels_completed,
            available=raw.available_actions,
        )

    async def act(self, action):
        self.taken.append(action.id)
        self._see(self._env.step(GameAction.from_id(action.id)))
        return self.observation


async def arrives(api, actions, target):
    """Whether the level is completed on the way, or what I control ends on the target."""
    effects = await api.call("sequence", [actions], {})
    if any(effect["level_up"] for effect in effects):
        return "completed the level"
    me = await api.call("agency", [], {})
    if me["found"]:
        top, left, bottom, right = me["box"]
        if top <= target["row"] < bottom and left <= target["col"] < right:
            return "arrived"
    return None


async def by_chance(folder, game, prefix, keys, steps, target):
    arrivals = 0
    for seed in range(BASELINE_WALKS):
        api = Api(LiveWorld(folder, game))
        for action in prefix:
            await api.call("act", [action], {})
        arrivals += bool(await arrives(api, random.Random(seed).choices(keys, k=steps), target))
    return arrivals


async def play(folder, game):
    world = LiveWorld(folder, game)
    api = Api(world)
    keys = [key for key in world.observation.available if 1 <= key <= 4]
    await api.call("sequence", [keys], {})
    me = await api.call("agency", [], {})
    print(f"{game}: box {me['box']}, moves {me['moves']}, grid {me['grid']}")
    for _ in range(PLANS):
        targets = await api.call("targets", [], {})
        if not targets:
            print("  no target")
            return
        target, prefix = targets[0], list(world.taken)
        plan = await api.call("plan", [target], {})
        name = f"colour {target['color']} at ({target['row']}, {target['col']})"
        if not plan["actions"]:
            print(f"  {name}: no plan: {plan['reason']}")
            return
        steps = len(plan["actions"])
        outcome = await arrives(api, plan["actions"], target) or "did not arrive"
        chance = await by_chance(folder, game, prefix, keys, steps, target)
        print(f"  {name}: {steps} actions, {outcome}; at random {chance}/{BASELINE_WALKS}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("games", nargs="+")
    options = parser.parse_args()
    logging.disable(logging.INFO)
    for game in options.games:
        asyncio.run(play(options.folder, game))


if __name__ == "__main__":
    main()
