"""Gets the public games through the official SDK, without running any of them."""

import logging
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from echo_core import extras
from echo_core.errors import InputError, Unavailable
from echo_core.game_files import METADATA
from echo_orchestrator.exams.arc3.catalogue import Named, read, shelve

ARC_PRIZE = "https://three.arcprize.org"


class _Complaints(logging.Handler):
    """The SDK tells only its log of what failed."""

    def __init__(self, key: str) -> None:
        super().__init__(logging.WARNING)
        self._key = key
        self.first = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or record.getMessage().replace(self._key, "[key]")[:400]


def download(folder: Path) -> list[str]:
    """Gives the ids of the games. Each appears in `folder` whole or not at all."""
    extras.require("arc3")
    key, url = _key(), (os.environ.get("ARC_BASE_URL") or ARC_PRIZE).rstrip("/")
    complaints, log = _Complaints(key), logging.Logger("sdk")
    log.addHandler(complaints)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        arcade = _arcade(key, url, scratch, log)
        listed = sorted({game.game_id for game in arcade.get_environments()})
        if not listed:
            raise Unavailable(
                f"{url} listed no games. {complaints.first} Check ARC_API_KEY and the connection."
            )
        failed = [game_id for game_id in listed if not _get(arcade, game_id, Path(scratch), folder)]
    if failed:
        raise Unavailable(
            f"Of {len(listed)} games, these did not come whole: {', '.join(failed)}. "
            f"{complaints.first} The others are in {folder}. Try again.".replace(key, "[key]")
        )
    return listed


def _key() -> str:
    key = os.environ.get("ARC_API_KEY", "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"Set ARC_API_KEY to your key, and nothing else. {ARC_PRIZE} gives one.")
    return key


def _arcade(key: str, url: str, folder: str, log: logging.Logger) -> Any:
    from arc_agi import Arcade

    class Downloader(Arcade):  # type: ignore[misc, unused-ignore]
        def _fetch_metadata(self, game_id: str) -> dict[str, Any] | None:
            """The SDK makes paths of what the server says."""
            metadata: dict[str, Any] | None = super()._fetch_metadata(game_id)
            return metadata if _is_plain(metadata) else None

        def _create_wrapper(self, *_: object, **__: object) -> None:
            """Here the SDK would run the game, in the process that holds the key."""

    # The import has read any `.env`, which must not choose where the key goes.
    os.environ.update(OPERATION_MODE="normal", ARC_BASE_URL=url)
    return Downloader(arc_api_key=key, environments_dir=folder, logger=log)


def _is_plain(metadata: object) -> bool:
    try:
        Named.model_validate(metadata)
    except ValidationError:
        return False
    return True


def _get(arcade: Any, game_id: str, scratch: Path, folder: Path) -> bool:
    if not re.fullmatch(r"\w+-\w+", game_id):
        return False
    arcade.make(game_id)
    inside = Path(*game_id.split("-"))
    try:
        shelve(read(scratch / inside / METADATA))
    except InputError as error:
        arcade.logger.warning(error)
        return False
    (folder / inside).mkdir(parents=True, exist_ok=True)
    # The metadata goes last, since it is what makes a folder a game.
    for path in sorted((scratch / inside).iterdir(), key=lambda path: path.name == METADATA):
        path.replace(folder / inside / path.name)
    return True
