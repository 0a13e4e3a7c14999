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
from echo_core.proxies import proxy_for
from echo_orchestrator.exams.arc3.catalogue import Named, read, shelve
from echo_orchestrator.report.text import counted

ARC_PRIZE = "https://three.arcprize.org"
_KEY = re.compile(r"[!-~]+")
_OWN_KEY = f"Check the connection, or set ARC_API_KEY to a key from {ARC_PRIZE}."


class _Complaints(logging.Handler):
    """The SDK tells only its log of what failed."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._first = ""

    def emit(self, record: logging.LogRecord) -> None:
        self._first = self._first or record.getMessage()

    def first(self, key: str) -> str:
        return self._first.replace(key, "[key]")[:400]


def download(folder: Path) -> list[str]:
    """Gives the ids of the games. Each appears in `folder` whole or not at all."""
    extras.require("arc3")
    own_key, url = _key(), (os.environ.get("ARC_BASE_URL") or ARC_PRIZE).rstrip("/")
    proxy_for(url)  # refuses a malformed proxy, whose password the SDK's errors would quote
    complaints, log = _Complaints(), logging.Logger("sdk")
    log.addHandler(complaints)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        arcade = _arcade(own_key, url, scratch, log)
        key = arcade.arc_api_key
        listed = sorted({game.game_id for game in arcade.get_environments()})
        if not listed:
            advice = "Check ARC_API_KEY and the connection." if own_key else _OWN_KEY
            raise Unavailable(f"{url} listed no games. {complaints.first(key)} {advice}")
        failed = [game_id for game_id in listed if not _get(arcade, game_id, Path(scratch), folder)]
    if failed:
        raise Unavailable(
            f"Of {counted(len(listed), 'game')}, these did not come whole: {', '.join(failed)}. "
            f"{complaints.first(key)} The others are in {folder}. Try again.".replace(key, "[key]")
        )
    return listed


def _key() -> str:
    """Without one, the SDK asks for an anonymous key."""
    key = os.environ.get("ARC_API_KEY", "").strip()
    if key and not _KEY.fullmatch(key):
        raise InputError("Set ARC_API_KEY to your key and nothing else, or unset it.")
    return key


def _arcade(key: str, url: str, folder: str, log: logging.Logger) -> Any:
    from arc_agi import Arcade

    class Downloader(Arcade):  # type: ignore[misc, unused-ignore]
        def _get_anonymous_api_key(self) -> str:
            try:
                given: str = super()._get_anonymous_api_key()
            except (OSError, ValueError, TypeError) as error:  # requests' errors are OSErrors
                said = str(error)[:400]
                raise Unavailable(f"{url} gave no anonymous key: {said}. {_OWN_KEY}") from None
            if not _KEY.fullmatch(given):
                raise Unavailable(f"{url} gave no anonymous key. {_OWN_KEY}")
            return given

        def _fetch_metadata(self, game_id: str) -> dict[str, Any] | None:
            """The SDK makes paths of what the server says."""
            metadata: dict[str, Any] | None = super()._fetch_metadata(game_id)
            return metadata if _is_plain(metadata) else None

        def _create_wrapper(self, *_: object, **__: object) -> None:
            """Here the SDK would run the game, in the process that holds the key."""

    # The import has read any `.env`, which must not choose the key, or where it goes.
    os.environ.update(OPERATION_MODE="normal", ARC_BASE_URL=url, ARC_API_KEY=key)
    return Downloader(environments_dir=folder, logger=log)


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
