import pytest

from echo_core.relay import Model
from echo_orchestrator.services import in_process
from fakes.llama import FakeLlama
from fakes.server import serving
from support.tables import Table


@pytest.fixture(scope="module")
async def services():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECHO_GAME_STEP_S", "3")
        async with in_process("relay", "sandbox", "games") as services:
            yield services


@pytest.fixture(scope="module")
def llama():
    fake = FakeLlama()
    with serving(fake.app) as url:
        fake.model = Model(spec=f"llama/scripted@{url}")
        yield fake


@pytest.fixture
def table(tmp_path, services, llama):
    return Table(tmp_path / "receipts.jsonl", services, llama)
