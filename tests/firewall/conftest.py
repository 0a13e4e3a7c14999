import httpx
import pytest

from echo_core.firewall import FirewallClient
from echo_firewall.app import create_app


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
async def firewall(cache):
    app = create_app("token")
    async with (
        app.router.lifespan_context(app),
        httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http,
    ):
        yield FirewallClient(http, "http://firewall", "token")
