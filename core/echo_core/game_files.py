"""The cache's `games` folder, where each game lies under the digest of its files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from echo_core.digests import digest, sha256
from echo_core.folders import cache_dir
from echo_core.games import Game

METADATA = "metadata.json"
BUNDLED_SHA256 = (
    "0715d9f20b672d8b0c4a551b9a244a66f80e7e595eba2522aa1c8f7506cbf142",
    "490ffd505fa229c91b34d74d41d4961b63b9158c860b451c8f071f1cadea7210",
    "3771c9d11564a0c2301a7eaea07945cf368663ffb2b0a65740d22b1df5f4279f",
)
"""The kit's own games, which are no foreign code."""
UNCONFINED = "ECHO_ALLOW_UNCONFINED_GAMES"


def unconfined_allowed() -> bool:
    """Whether the user lets games run where they cannot be confined."""
    return os.environ.get(UNCONFINED) == "1"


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
