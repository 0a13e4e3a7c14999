import shutil
import subprocess

import pytest


@pytest.fixture(scope="session", autouse=True)
def _docker(_away_from_the_user):
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        pytest.skip("Docker does not answer")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECHO_BASE", "debian")  # so that no test asks an outside registry
        yield
