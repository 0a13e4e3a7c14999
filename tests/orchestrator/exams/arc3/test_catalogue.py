import json
import shutil

import pytest

from echo_core.errors import InputError
from echo_core.game_files import at_hand, folder_of
from echo_orchestrator.exams.arc3 import catalogue
from echo_orchestrator.exams.arc3.plan import GamesPlan
from support.games import write_game


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "cache"))


def load(folder=None, **fields):
    return catalogue.load(GamesPlan(name="p", exam="arc3", title="P", **fields), folder).items


def ids(games):
    return [game.id for game in games]


def test_the_bundled_games_are_the_default_and_are_chosen_by_id():
    assert ids(load()) == ["ck01-v1", "cr01-v1", "mz01-v1"]
    assert ids(load(games=("MZ01", "cr01-v1"))) == ["cr01-v1", "mz01-v1"]
    with pytest.raises(InputError, match=r"names zz99, .* only ck01-v1, cr01-v1, mz01-v1"):
        load(games=("cr01", "zz99"))


def test_any_folder_around_a_game_finds_it_and_nothing_is_run(tmp_path):
    place = write_game(tmp_path / "agents" / "environment_files")
    (place / "tt01.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (game,) = load(place)
    assert at_hand(game)
    assert [load(folder) for folder in place.parents[:3]] == [[game]] * 3
    assert not (tmp_path / "ran").exists()


def test_the_digest_follows_the_source_and_baselines_alone(tmp_path):
    first, saved = load(write_game(tmp_path / "a")), write_game(tmp_path / "b")
    stated = {"local_dir": "b", "date_downloaded": "2026-01-02", "baseline_actions": [4.0, "4"]}
    metadata, source = saved / "metadata.json", saved / "tt01.py"
    metadata.write_text(json.dumps(stated | {"game_id": "tt01-v1"}, indent=2), "utf-8-sig")
    source.write_text(source.read_text(), "utf-8-sig", newline="\r\n")
    (saved / "__pycache__").mkdir()
    assert load(saved) == first
    assert load(write_game(tmp_path / "c", at=4))[0].sha256 != first[0].sha256


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ('{"game_id": "tt01-v1"}', "baseline_actions: Field required"),
        ('{"game_id": "tt01-v1", "baseline_actions": []}', "baseline_actions: .* at least 1"),
        ('{"game_id": "tt01-v1", "baseline_actions": [3, 0]}', "baseline_actions.1"),
        ('{"game_id": "tt01-v1", "baseline_actions": [true]}', "baseline_actions.0"),
        ('{"game_id": "../tt01", "baseline_actions": [3]}', "game_id"),
        ('{"game_id": "tt01", "class_name": "../x", "baseline_actions": [3]}', "class_name"),
        ('{"game_id": "uu01-v1", "baseline_actions": [3]}', "no uu01.py beside it"),
        ('{"game_id": ', "Invalid JSON"),
        pytest.param("[" * 10**5, "Invalid JSON", id="deep"),
        pytest.param(" " * 2**21, "at most 1 MiB", id="large"),
        ("é", "not UTF-8"),
    ],
)
def test_a_fault_in_the_metadata_is_named(tmp_path, metadata, cause):
    (write_game(tmp_path) / "metadata.json").write_text(metadata, "latin-1")
    with pytest.raises(InputError, match=f"metadata.json.*{cause}"):
        load(tmp_path)


def test_two_versions_of_a_game_need_a_choice(tmp_path):
    for game_id in ("tt01-v1", "tt01-v2"):
        write_game(tmp_path, game_id=game_id)
    with pytest.raises(InputError, match="two versions of tt01"):
        load(tmp_path)
    assert ids(load(tmp_path, games=("tt01-v2",))) == ["tt01-v2"]


def test_without_games_the_next_step_is_named(tmp_path):
    for folder, bank, step in [
        (None, "public", "echo-exam games"),
        (None, "own", "--games DIR"),
        (tmp_path, "own", "There is no game in"),
        (tmp_path / "games.zip", "own", "not a folder"),
    ]:
        with pytest.raises(InputError, match=step):
            load(folder, bank=bank)
    write_game(catalogue.download_dir())
    assert ids(load(bank="public")) == ["tt01-v1"]


def test_require_mends_the_cache_where_it_can_and_names_the_rest(tmp_path):
    place = write_game(tmp_path / "own")
    games = [*load(games=("cr01",)), *load(place)]
    for game in games:
        (folder_of(game) / "metadata.json").write_text("{}")
    with pytest.raises(InputError, match=r"recorded: tt01-v1 \(\w+\)\. "):
        catalogue.require(games)
    shutil.copytree(place, catalogue.download_dir() / "tt01")
    catalogue.require(games)
    assert all(map(at_hand, games))
