"""The real SDK against a server on loopback."""

from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Request, Response

from echo_core.errors import InputError, Unavailable
from echo_orchestrator import cli
from echo_orchestrator.exams.arc3 import catalogue
from echo_orchestrator.exams.arc3.download import download
from fakes.server import serving

pytest.importorskip("arcengine")

KEY = "canary-5f1c9a"


@pytest.fixture
def site(tmp_path, monkeypatch):
    app, site = FastAPI(), SimpleNamespace(extra={}, source_status=200)

    @app.get("/api/games")
    def listing(request: Request):
        if request.headers["x-api-key"] != KEY:
            return Response(status_code=401)
        return [{"game_id": "aa01-v1"}, {"game_id": "bb01-v1"}]

    @app.get("/api/games/{name}")
    def metadata(name: str):
        extra = site.extra if name == "bb01" else {}
        if extra is None:
            return Response(f"No such game for {KEY}", 404)
        return {"game_id": f"{name}-v1", "baseline_actions": [3]} | extra

    @app.get("/api/games/{game_id}/source")
    def source(game_id: str):
        status = site.source_status if game_id == "bb01-v1" else 200
        return Response(f"open({str(tmp_path / 'ran')!r}, 'w')", status)

    monkeypatch.chdir(tmp_path)
    with serving(app) as url:
        settings = {"ARC_BASE_URL": url, "ARC_API_KEY": KEY, "OPERATION_MODE": "competition"}
        settings |= {"ECHO_CACHE_DIR": str(tmp_path / "cache"), "no_proxy": "*"}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield site


def test_games_are_downloaded_but_not_run_and_the_key_is_nowhere(site, tmp_path, capfd):
    for _ in range(2):
        cli.app(["games"], standalone_mode=False)
    said = "".join(capfd.readouterr())
    assert "aa01-v1, bb01-v1" in said
    assert catalogue.read(catalogue.download_dir() / "bb01/v1/metadata.json").game.id == "bb01-v1"
    assert not (tmp_path / "ran").exists()
    assert KEY not in said + "".join(p.read_text() for p in tmp_path.rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"source_status": 500}, "500 Server Error"),
        ({"extra": None}, r"No such game for \[key\]"),
        ({"extra": {"baseline_actions": []}}, "baseline_actions"),
        ({"extra": {"class_name": "../../../x"}}, "did not come whole"),
    ],
)
def test_a_game_that_fails_is_named_and_the_others_are_kept(site, tmp_path, fault, cause):
    vars(site).update(fault)
    with pytest.raises(Unavailable, match=cause) as raised:
        download(tmp_path / "games")
    assert "whole: bb01-v1." in str(raised.value)
    assert [path.name for path in (tmp_path / "games").iterdir()] == ["aa01"]


@pytest.mark.parametrize(
    ("key", "error"), [("", InputError), ("two words", InputError), ("wrong", Unavailable)]
)
def test_a_missing_or_wrong_key_is_named(site, tmp_path, monkeypatch, key, error):
    monkeypatch.setenv("ARC_API_KEY", key)
    with pytest.raises(error, match="ARC_API_KEY"):
        download(tmp_path / "games")
