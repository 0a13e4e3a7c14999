import os

import pytest
from fastapi import FastAPI, Request

from echo_core.transport import open_http
from fakes.server import serving

pytestmark = pytest.mark.anyio

OUTSIDE = "http://outside.invalid"
"""It only chooses a client's route. Every request goes to a listener of the test's."""


def listener(name):
    app = FastAPI()

    @app.get("/")
    def tell(request: Request):
        return {"reached": name, "login": request.headers.get("authorization")}

    return serving(app)


@pytest.mark.parametrize(
    ("made_for", "exempt", "reached"),
    [
        (OUTSIDE, "", "proxy"),
        (OUTSIDE, "outside.invalid", "server"),
        ("http://127.0.0.1", "", "server"),
        ("http://localhost", "", "server"),
        (None, "", "server"),
    ],
)
async def test_only_an_outside_address_goes_by_proxy_and_no_login_is_added(
    monkeypatch, tmp_path, made_for, exempt, reached
):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    (tmp_path / "netrc").write_text("default login ann password canary\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with listener("server") as server, listener("proxy") as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", exempt)
        async with open_http(made_for) as http:
            assert (await http.get(f"{server}/")).json() == {"reached": reached, "login": None}
