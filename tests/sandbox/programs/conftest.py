import contextlib
import sys

import httpx
import psutil
import pytest

from echo_sandbox.programs.app import create_app
from echo_sandbox.programs.forks import PARENT
from fakes.server import serving
from support.misbehaving import CANARY


def _parents():
    children = psutil.Process().children()
    return {p for p in children if p.status() != psutil.STATUS_ZOMBIE and PARENT[-1] in p.cmdline()}


class Sandbox:
    token = "token-5be2"
    variable = "SANDBOX_CANARY"

    def __init__(self, url, http, others):
        self.url, self.http, self.others = url, http, others

    def post(self, route, **body):
        headers = {"authorization": f"Bearer {self.token}"}
        return self.http.post(f"{self.url}/v1/{route}", json=body, headers=headers)

    def transform(self, code, inputs=([[1, 2]],), **more):
        return self.post("transform", code=code, inputs=inputs, **more).json()

    def start(self, code, **more):
        return self.post("start", code=code, **more).json()

    def resume(self, paused, **reply):
        return self.post("resume", program=paused["program"], **reply).json()

    def parent(self):
        (parent,) = _parents() - self.others
        return parent


@contextlib.contextmanager
def _started(**options):
    others = _parents()
    with pytest.MonkeyPatch.context() as patch, httpx.Client(timeout=60, trust_env=False) as http:
        patch.setenv(Sandbox.variable, CANARY)
        with serving(create_app(Sandbox.token, **options)) as url:
            yield Sandbox(url, http, others)


@pytest.fixture(scope="session")
def started():
    return _started


@pytest.fixture(scope="module")
def sandbox():
    if sys.platform != "linux":
        pytest.skip("the sandbox needs Linux")
    with _started() as running:
        yield running
