import pytest

from echo_core.relay import Call, Chat, Model, RelayClient, Turn
from echo_core.transport import open_http
from echo_relay.app import create_app
from fakes.provider import KEY, FakeProvider
from fakes.server import serving


class Relay(RelayClient):
    async def ask(self, spec="openrouter/vendor/alpha", *, on_generation=None, **settings):
        turns = (Turn(role="user", content="What is the capital of France?"),)
        chat = Chat(model=Model(spec=spec, **settings), messages=turns, max_tokens=64)
        return await self.chat(Call(chat=chat), on_generation)


@pytest.fixture(scope="module")
def servers():
    fake = FakeProvider()
    with serving(fake) as provider_url, serving(create_app("token")) as relay_url:
        yield fake, provider_url, relay_url


@pytest.fixture
def provider(servers, monkeypatch):
    fake, url, _ = servers
    fake.__init__(key=KEY)
    fake.url = url
    monkeypatch.setenv("OPENROUTER_BASE_URL", url)
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    return fake


@pytest.fixture
async def relay(servers, provider):
    async with open_http() as http:
        yield Relay(http, servers[2], "token")


@pytest.fixture
def connect():
    """For tests that serve a relay of their own."""
    return lambda http, url: Relay(http, url, "token")
