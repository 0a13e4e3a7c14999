"""Plays the explorers in one process, and times their choosing beside the engine's step.

    python -m benchmarks.explorers GAMES_DIR [--game ID]... [--arm ARM]... [--seeds N] [--actions N]

The process confines itself as a game's does. Times are CPU microseconds an action, and the score is
the SDK's.
"""

import argparse
import json
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from echo_core.game_files import UNCONFINED, unconfined_allowed
from echo_core.games import Explorer
from echo_sandbox.games.confinement import Confinement
from echo_sandbox.games.engine import Engine
from echo_sandbox.games.explorers.players import new_player
from echo_sandbox.games.wire import Opening

WINDOW = 1000


@dataclass(frozen=True)
class Play:
    levels: int
    score: float
    choosing_s: list[float]
    stepping_s: list[float]


def play(folder: Path, game_id: str, arm: Explorer, seed: int, actions: int) -> Play:
    engine = Engine(Opening(folder=folder, game_id=game_id, seed=seed))
    player = new_player(arm, seed)
    choosing_s, stepping_s = [], []
    while len(choosing_s) < actions and (seen := engine.seen).state != "WIN":
        started = time.process_time()
        action = player.choose(engine.frame, seen.state, seen.levels, seen.available)
        chosen = time.process_time()
        engine.act(action)
        choosing_s.append(chosen - started)
        stepping_s.append(time.process_time() - chosen)
    return Play(engine.seen.levels, engine.score(), choosing_s, stepping_s)


def timing(plays: list[Play], part: slice) -> str:
    choosing_us = 1e6 * fmean(s for one in plays for s in one.choosing_s[part])
    stepping_us = 1e6 * fmean(s for one in plays for s in one.stepping_s[part])
    return f"{choosing_us:.0f} / {stepping_us:.0f}"


def row(arm: Explorer, name: str, plays: list[Play]) -> str:
    parts = (slice(None), slice(WINDOW), slice(-WINDOW, None))
    times = " | ".join(timing(plays, part) for part in parts)
    levels, score = sum(one.levels for one in plays), fmean(one.score for one in plays)
    return f"| {arm} | {name} | {levels} | {score:.2f} | {times} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games_dir", type=Path)
    parser.add_argument("--game", action="append", default=[], help="an id, or its first part")
    parser.add_argument("--arm", action="append", type=Explorer, choices=list(Explorer))
    parser.add_argument("--seeds", type=int, default=1, help="how many, from 0")
    parser.add_argument("--actions", type=int, default=2000)
    args = parser.parse_args()
    logging.disable(logging.INFO)  # the SDK logs to stdout
    if min(args.seeds, args.actions) < 1:
        parser.error("--seeds and --actions are at least 1.")
    found = sorted(args.games_dir.rglob("metadata.json"))
    folders = {json.loads(path.read_bytes())["game_id"]: path.parent for path in found}
    names = {name: game for game in folders for name in (game, game.partition("-")[0])}
    if not folders or set(args.game) - set(names):
        parser.error(f"The games in {args.games_dir} are: {', '.join(folders) or 'none'}.")
    confinement = Confinement()
    if confinement.lacks and not unconfined_allowed():
        parser.error(f"{'; '.join(confinement.lacks)}. If you trust the games, set {UNCONFINED}=1.")
    confinement.enter(args.games_dir)

    print(
        f"| Arm | Game | Levels | Score | Choosing / engine, µs | First {WINDOW} | Last {WINDOW} |"
    )
    print("|---" * 7 + "|")
    for arm in args.arm or [Explorer.RANDOM, Explorer.V2, Explorer.ECHO]:
        everything = []
        for game in [names[name] for name in args.game] or folders:
            plays = [play(folders[game], game, arm, n, args.actions) for n in range(args.seeds)]
            print(row(arm, game, plays), flush=True)
            everything += plays
        print(row(arm, "all", everything))


if __name__ == "__main__":
    main()
