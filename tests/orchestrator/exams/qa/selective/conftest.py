import pytest

from support import checkers


@pytest.fixture(scope="package")
def scored(tmp_path_factory):
    return checkers.run(tmp_path_factory.mktemp("scored"), range(80), "--policy", "sharp")
