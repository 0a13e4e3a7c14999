"""The real SDK against a server on loopback."""

from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from echo_core.errors import InputError, Unavailable
from echo_orchestrator.cli.commands import app
from echo_orchestrator.exams.arc3 import catalogue
from echo_orchestrator.exams.arc3.download import download
from fakes.server import serving

pytest.importorskip("arcengine")

KEY = "canary-5f1c9a"


@pytest.fixture
def site(tmp_path, monkeypatch):
    app, site = FastAPI(), SimpleNamespace(extra={}, source_status=200)
    site.anonymous = JSONResponse({"api_key": KEY})

    @app.get("/api/games/anonkey")
    def anonymous():
        return site.anonymous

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


@pytest.fixture(params=["own key", "no key"])
def either_key(request, site, monkeypatch):
    if request.param == "no key":
        monkeypatch.delenv("ARC_API_KEY")
    else:
        site.anonymous = Response(status_code=500)


@pytest.mark.usefixtures("either_key")
def test_games_are_downloaded_but_not_run_and_the_key_is_nowhere(site, tmp_path, capfd):
    for _ in range(2):
        app(["games"], standalone_mode=False)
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
@pytest.mark.usefixtures("either_key")
def test_a_game_that_fails_is_named_and_the_others_are_kept(site, tmp_path, fault, cause):
    vars(site).update(fault)
    with pytest.raises(Unavailable, match=cause) as raised:
        download(tmp_path / "games")
    assert "whole: bb01-v1." in str(raised.value)
    assert [path.name for path in (tmp_path / "games").iterdir()] == ["aa01"]


@pytest.mark.parametrize(("key", "error"), [("two words", InputError), ("wrong", Unavailable)])
def test_a_wrong_key_is_named(site, tmp_path, monkeypatch, key, error):
    monkeypatch.setenv("ARC_API_KEY", key)
    with pytest.raises(error, match="ARC_API_KEY"):
        download(tmp_path / "games")


@pytest.mark.parametrize(
    "reply", [Response(status_code=429), Response("<html>"), JSONResponse({}), JSONResponse(None)]
)
def test_without_an_anonymous_key_the_users_own_is_asked_for(site, tmp_path, monkeypatch, reply):
    monkeypatch.delenv("ARC_API_KEY")
    site.anonymous = reply
    with pytest.raises(Unavailable, match=r"no anonymous key.*set ARC_API_KEY"):
        download(tmp_path / "games")


def test_a_malformed_proxys_password_is_not_repeated(site, tmp_path, monkeypatch):
    monkeypatch.setenv("ARC_BASE_URL", "http://games.invalid")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", "http://ann:canary/word@127.0.0.1:1")
    with pytest.raises(InputError, match="HTTP_PROXY") as raised:
        download(tmp_path / "games")
    assert "canary" not in str(raised.value)
