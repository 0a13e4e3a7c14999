import pytest


@pytest.fixture(autouse=True)
def plain_pytest(monkeypatch):
    """The projects' own runs of pytest need none of this suite's plugins."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
