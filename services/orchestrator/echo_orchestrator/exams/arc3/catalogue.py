"""Finds games, and copies them into the cache under their digests. It runs none of them."""

import contextlib
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from echo_core.digests import digest
from echo_core.errors import InputError
from echo_core.folders import cache_dir
from echo_core.game_files import METADATA, at_hand, files_sha256, folder_of
from echo_core.games import Game, GameId
from echo_core.messages import MAX_BATCH, describe
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.inputs.samples import LoadedBank

BUNDLED = Path(__file__).with_name("bundled")
SDK_FOLDER = "environment_files"
MAX_DEPTH = 3
MAX_METADATA_BYTES = 2**20
MAX_SOURCE_BYTES = 32 * 2**20

_DOWNLOAD = "`echo-exam games` downloads the public games"
_SHAPE = 'Write it as {"game_id": "ab01-v1", "baseline_actions": [12, 30]}, a number a level.'
_OWN_GAMES = (
    "The games are the kit's own small ones. Their baselines are the shortest solutions, not "
    "people's, and their scores say nothing about ARC-AGI-3."
)
_GIVEN_GAMES = (
    "The games and their baselines came from a folder on the runner's machine. Their digests are "
    "recorded, but nothing compares them with ARC Prize's."
)


class Named(BaseModel):
    """As much of `metadata.json` as it takes to choose a game and to find its source."""

    game_id: GameId
    class_name: str | None = Field(default=None, pattern=r"^\w+$", max_length=100)


_Baseline = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(lambda value: str(value))]
"""Read as text, so that 12.0 and "12" count, as they do for the SDK, and `true` does not."""


class _Scored(Named):
    baseline_actions: list[_Baseline] = Field(min_length=1, max_length=MAX_BATCH)


M = TypeVar("M", bound=Named)


@dataclass(frozen=True)
class Copy:
    """All that the SDK needs of a game, with nothing that tells of a place or a time."""

    game: Game
    files: dict[str, bytes]


def download_dir() -> Path:
    return cache_dir() / SDK_FOLDER


def load(plan: GamesPlan, folder: Path | None) -> LoadedBank[Game]:
    folder = folder or _default_folder(plan)
    found = {path: _metadata(path, Named).game_id for path in _metadata_files(folder)}
    if not found:
        raise InputError(
            f"There is no game in {folder}: each has a {METADATA} beside its Python file. "
            f"Name the {SDK_FOLDER} folder with `--games DIR`; {_DOWNLOAD}."
        )
    copies = _one_version_each(_chosen(found, plan.games, folder))
    for copy in copies:
        shelve(copy)
    games = sorted((copy.game for copy in copies), key=lambda game: game.id)
    declaration = _OWN_GAMES if folder.resolve() == BUNDLED.resolve() else _GIVEN_GAMES
    return LoadedBank(games, digest([game.sha256 for game in games]), (declaration,))


def require(games: Sequence[Game]) -> None:
    """What the cache lacks is taken from the bundled or the downloaded games, if it is there."""
    missing = {game for game in games if not at_hand(game)}
    for folder in (BUNDLED, download_dir()):
        for path in _metadata_files(folder) if missing and folder.is_dir() else ():
            with contextlib.suppress(InputError):  # a damaged game is not the one wanted
                if (copy := read(path)).game in missing:
                    shelve(copy)
                    missing.remove(copy.game)
    if missing:
        names = ", ".join(sorted(f"{game.id} ({game.sha256[:12]})" for game in missing))
        raise InputError(
            f"These games are not at hand with the files that the run recorded: {names}. "
            f"{_DOWNLOAD}; put other games' folders in {download_dir()}."
        )


def read(metadata: Path) -> Copy:
    stated = _metadata(metadata, _Scored)
    name = stated.class_name or stated.game_id[0].upper() + stated.game_id[1:4]
    source_name = f"{name.lower()}.py"
    sources = sorted(path for path in metadata.parent.iterdir() if path.name.lower() == source_name)
    if not sources:
        raise InputError(f"{metadata} has no {source_name} beside it. Get the game again.")
    kept = stated.model_copy(update={"class_name": name})
    files = {
        METADATA: kept.model_dump_json().encode(),
        source_name: _text(sources[-1], MAX_SOURCE_BYTES).encode(),
    }
    baselines = tuple(stated.baseline_actions)
    game = Game(id=stated.game_id, baseline_actions=baselines, sha256=files_sha256(files))
    return Copy(game, files)


def shelve(copy: Copy) -> None:
    if at_hand(copy.game):
        return
    place = folder_of(copy.game)
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=place.parent) as scratch:
        draft = Path(scratch, "game")
        draft.mkdir()
        for name, content in copy.files.items():
            (draft / name).write_bytes(content)
        with contextlib.suppress(OSError):  # another run's copy, or a damaged one, is there
            draft.rename(place)
        if not at_hand(copy.game):
            place.rename(Path(scratch, "damaged"))
            draft.rename(place)


def _default_folder(plan: GamesPlan) -> Path:
    if plan.bank == "bundled":
        return BUNDLED
    if plan.bank == "own":
        raise InputError("This plan is for games of your own. Name them with `--games DIR`.")
    if not download_dir().is_dir():
        raise InputError(f"No games are here yet. {_DOWNLOAD}; or name yours with `--games DIR`.")
    return download_dir()


def _metadata_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the games' folder, unpacked.")
    root = folder / SDK_FOLDER if (folder / SDK_FOLDER).is_dir() else folder
    patterns = ["[!.]*/" * depth + METADATA for depth in range(MAX_DEPTH + 1)]
    found = (path for pattern in patterns for path in root.glob(pattern))
    paths = sorted(islice(found, MAX_BATCH + 1))
    if len(paths) > MAX_BATCH:
        raise InputError(f"{folder} has over {MAX_BATCH} games. Name a folder with fewer.")
    return paths


def _chosen(found: dict[Path, str], wanted: Sequence[str], folder: Path) -> list[Path]:
    def names(game_id: str) -> set[str]:
        return {game_id.lower(), game_id.lower().partition("-")[0]}

    known = {name for game_id in found.values() for name in names(game_id)}
    if unknown := [name for name in wanted if name.lower() not in known]:
        raise InputError(
            f"The plan names {', '.join(unknown)}, but {folder} has only "
            f"{', '.join(sorted(set(found.values())))}. Name another folder with `--games DIR`, "
            "or change the plan's `games`."
        )
    chosen = {name.lower() for name in wanted} or known
    return [path for path, game_id in found.items() if names(game_id) & chosen]


def _one_version_each(paths: Iterable[Path]) -> list[Copy]:
    firsts: dict[str, tuple[Path, Copy]] = {}
    for path in paths:
        copy = read(path)
        name = copy.game.id.partition("-")[0]
        first_path, first = firsts.setdefault(name, (path, copy))
        if first != copy:
            raise InputError(
                f"There are two versions of {name}, in {first_path.parent} and {path.parent}. "
                "Move one away, or give the whole id of one in the plan's `games`."
            )
    return [copy for _, copy in firsts.values()]


def _metadata(path: Path, shape: type[M]) -> M:
    try:
        return shape.model_validate_json(_text(path, MAX_METADATA_BYTES))
    except ValidationError as error:
        raise InputError(f"{path} is faulty ({describe(error)}). {_SHAPE}") from error


def _text(path: Path, max_bytes: int) -> str:
    try:
        if not path.is_file() or path.stat().st_size > max_bytes:
            limit = f"{max_bytes // 2**20} MiB"
            raise InputError(f"{path} is not a file of at most {limit}. Get the game again.")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
