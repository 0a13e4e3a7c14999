"""The cache's `games` folder, where each game lies under the digest of its files."""

import json
from collections.abc import Mapping
from pathlib import Path

from echo_core.digests import digest, sha256
from echo_core.folders import cache_dir
from echo_core.games import Game

METADATA = "metadata.json"


def folder_of(game: Game) -> Path:
    return cache_dir() / "games" / game.sha256


def files_sha256(files: Mapping[str, bytes]) -> str:
    return digest({name: sha256(content) for name, content in files.items()})


def at_hand(game: Game) -> bool:
    """Whether its files are there, unchanged, and describe this very game."""
    try:
        files = {path.name: path.read_bytes() for path in folder_of(game).iterdir()}
    except OSError:
        return False
    if files_sha256(files) != game.sha256 or METADATA not in files:
        return False
    stated = json.loads(files[METADATA])
    return (stated["game_id"], *stated["baseline_actions"]) == (game.id, *game.baseline_actions)
