import shutil

import pytest

from fakes.provider import KEY, FakeProvider
from fakes.server import serving
from support.kit import echo_exam, lighthouse_model, lighthouses


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """Eight questions on a paid model. Read it, or change a copy."""
    folder = tmp_path_factory.mktemp("finished")
    flags = [*lighthouses(folder, 8), "--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    with serving(FakeProvider(lighthouse_model, key=KEY)) as url:
        env = {"OPENROUTER_BASE_URL": url, "OPENROUTER_API_KEY": KEY}
        echo_exam("run", "exam-a", *flags, "--out", folder / "run", env=env)
    return folder / "run"


@pytest.fixture
def run_copy(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "copy")
