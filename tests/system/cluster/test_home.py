"""What needs no Ray."""

import httpx
import pytest

from echo_core.digests import sha256
from echo_core.errors import InputError
from echo_orchestrator.exam import exam_type
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.ledger.provenance import Cluster, source_sha256
from echo_orchestrator.runtimes.ray import gateway, home
from echo_orchestrator.runtimes.ray.replica import try_here
from echo_orchestrator.runtimes.ray.terms import LOST, Orders, named_address
from echo_sandbox.programs import forks


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ("", None),
        ("local", None),
        ("auto", "auto"),
        ("head:6379", "head:6379"),
        ("ray://head", "ray://head:10001"),
        (" ray://[::1]:7/ ", "ray://[::1]:7"),
    ],
)
def test_an_address_is_read_as_ray_reads_it(monkeypatch, given, taken):
    monkeypatch.setenv("RAY_ADDRESS", given)
    assert named_address() == taken


@pytest.mark.parametrize("given", ["http://head:8265", "head", "redis://head:1", "head:99999"])
def test_any_other_address_is_refused_with_the_one_to_use(monkeypatch, given):
    monkeypatch.setenv("RAY_ADDRESS", given)
    with pytest.raises(InputError, match="ray://head:10001"):
        named_address()


@pytest.mark.parametrize(
    ("name", "service", "follows"),
    [
        ("memx", "memx", True),
        ("arc-agi-2", "sandbox", False),
        ("arc-agi-3-cpu", None, False),
        ("exam-a", None, False),
    ],
)
def test_what_spreads_and_whose_calls_follow_the_cluster(name, service, follows):
    source = read_plan(name)
    exam = exam_type(source.plan.exam)(source.plan)
    assert home.service_to_spread(exam) == service
    assert home.follows_the_cluster(exam, source.limits) == follows
    assert not home.follows_the_cluster(exam, source.limits.model_copy(update={"concurrency": 3}))


@pytest.mark.parametrize(("replicas", "calls"), [(2, 64), (50, 150), (256, 256)])
def test_a_larger_cluster_gets_more_calls_at_once(replicas, calls):
    cluster = Cluster(ray="", service="memx", cpus=replicas, replicas=replicas, nodes=())
    assert home.calls_at_once(cluster, read_plan("memx").limits) == calls


@pytest.mark.parametrize("address", [None, "auto"])
def test_ray_gets_no_key_and_reports_to_nobody(monkeypatch, tmp_path, address):
    for name in ("OPENROUTER_API_KEY", "HF_TOKEN", "ECHO_TOKEN", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "canary")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    env = home.environment(address, tmp_path)
    assert "canary" not in env.values()
    assert env["RAY_USAGE_STATS_ENABLED"] == "0"


@pytest.mark.anyio
async def test_a_node_with_other_source_or_no_boundary_is_unfit(monkeypatch):
    assert "other source" in await try_here("sandbox", "0" * 64)
    monkeypatch.setattr(forks, "PARENT", ("false",))
    assert "cannot confine foreign code: a confined" in await try_here("sandbox", source_sha256())


@pytest.mark.anyio
async def test_a_job_lost_on_its_last_try_stops_the_run_and_is_no_error():
    async def lose(route, call_id, body):
        return LOST

    orders = Orders.model_construct(service="sandbox", token_sha256=sha256(b"t"), tries=3)
    transport = httpx.ASGITransport(gateway.create_app(orders, lose))
    async with httpx.AsyncClient(transport=transport, base_url="http://home") as http:

        async def status(route, call, token="t"):
            headers = {"authorization": f"Bearer {token}", "x-echo-call": call}
            return (await http.post(f"/v1/{route}", json={}, headers=headers)).status_code

        calls = ("a:1", "b:1", "a:2", "a:3")
        assert [await status("transform", call) for call in calls] == [502, 502, 502, 424]
        assert await status("start", "c:1") == 404
        assert await status("transform", "c:1", token="wrong") == 401
