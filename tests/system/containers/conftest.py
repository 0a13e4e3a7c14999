import shutil
import subprocess

import pytest

from support.kit import share_readers


@pytest.fixture(scope="session", autouse=True)
def _docker(_away_from_the_user, tmp_path_factory, worker_id):
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        pytest.skip("Docker does not answer")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECHO_BASE", "debian")  # so that no test asks an outside registry
        if worker_id != "master":  # the locks in one cache keep workers from building twice
            cache = share_readers(tmp_path_factory.getbasetemp().parent / "cache")
            patch.setenv("ECHO_CACHE_DIR", str(cache))
        yield
