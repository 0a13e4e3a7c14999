import os
from pathlib import Path

import pytest
from hypothesis import settings

from fakes.provider import KEY, FakeProvider
from fakes.server import serving
from support.kit import lighthouse_model, share_readers

settings.register_profile("kit", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("kit")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def shared_cases(shared_data):
    return shared_data.parent / "cases"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the benchmark data is not beside the checkout, in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_user(tmp_path_factory):
    """No test sees the user's keys or cache, or has an outside address as its default."""
    home = tmp_path_factory.mktemp("home")
    share_readers(home / "cache")
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name
            for name in os.environ
            if name.startswith(("ARC_", "ECHO_", "OPENROUTER_", "OPENAI_"))
        ]:
            patch.delenv(name)
        # Else each of the many processes that tests start would compile the kit again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("ECHO_CACHE_DIR", str(home / "cache"))
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        patch.setenv("OPENROUTER_BASE_URL", "http://127.0.0.1:1/api/v1")
        patch.setenv("ECHO_WIKIPEDIA_URL", "http://127.0.0.1:1/w/api.php")
        patch.setenv("ECHO_ARC_URL", "http://127.0.0.1:1/tasks.tar.gz")
        patch.setenv("ARC_BASE_URL", "http://127.0.0.1:1")
        yield


@pytest.fixture
def provider(monkeypatch):
    provider = FakeProvider(lighthouse_model, key=KEY)
    with serving(provider) as url:
        monkeypatch.setenv("OPENROUTER_BASE_URL", url)
        monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
        provider.url = url
        yield provider


@pytest.fixture
def stranger(tmp_path, monkeypatch):
    """Someone with no keys and no history yet."""
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "stranger"))
