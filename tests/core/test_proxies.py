import gc
import os
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI, Request

from echo_core.errors import InputError
from echo_core.proxies import proxy_for
from echo_core.transport import distrust, open_http
from echo_orchestrator.containers.proxying import pass_proxies
from echo_orchestrator.containers.stack import Stack
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runtimes.compose import obstacle
from fakes.provider import KEY, FakeProvider
from fakes.proxy import proxying
from fakes.server import serving
from support.kit import counts, echo_exam, lighthouse_model, lighthouses

pytestmark = pytest.mark.anyio

OUTSIDE = "http://outside.invalid"
"""It only chooses a client's route. Every request goes to a listener of the test's."""
PASSWORD = "canary-7d3e"


@pytest.fixture(autouse=True)
def _no_proxy_of_the_users(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def listener(name):
    app = FastAPI()

    @app.get("/")
    def tell(request: Request):
        return {"reached": name, "login": request.headers.get("authorization")}

    return serving(app)


@pytest.mark.parametrize(
    ("made_for", "exempt", "reached"),
    [
        (OUTSIDE, "", "proxy"),
        (OUTSIDE, "outside.invalid", "server"),
        ("http://127.0.0.1", "", "server"),
        ("http://localhost", "", "server"),
        (None, "", "server"),
    ],
)
async def test_only_an_outside_address_goes_by_proxy_and_no_login_is_added(
    monkeypatch, tmp_path, made_for, exempt, reached
):
    (tmp_path / "netrc").write_text("default login ann password canary\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with listener("server") as server, listener("proxy") as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", exempt)
        async with open_http(made_for) as http:
            assert (await http.get(f"{server}/")).json() == {"reached": reached, "login": None}


@pytest.mark.parametrize("name", ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"])
@pytest.mark.parametrize("scheme", ["", "http://", "socks5://", "socks5h://"])
async def test_each_way_to_name_a_proxy_works(monkeypatch, name, scheme):
    with listener("server") as server, proxying(server) as proxy:
        monkeypatch.setenv(name, scheme + proxy.address)
        async with open_http(OUTSIDE) as http:
            assert (await http.get(f"{server}/".replace("127.0.0.1", "localhost"))).is_success
    assert proxy.asked == ["localhost"]


@pytest.mark.parametrize(
    ("url", "exempt", "direct"),
    [
        ("https://a.b.invalid", "other, .b.invalid", True),
        ("https://a.b.invalid", "*.B.invalid", True),
        ("https://a.b.invalid", "other,*", True),
        ("https://a.b.invalid", "b.invalid:443", True),
        ("https://a.b.invalid", "https://a.b.invalid", True),
        ("https://192.0.2.7:8000", "192.0.2.0/24", True),
        ("https://[2001:db8::1]", "2001:db8::/32", True),
        ("https://ab.invalid", "b.invalid", False),
        ("https://a.b.invalid", "b.invalid:8000,http://a.b.invalid", False),
        ("https://192.0.2.7", "192.0.3.0/24", False),
    ],
)
def test_no_proxy_exempts_and_the_schemes_own_proxy_comes_first(monkeypatch, url, exempt, direct):
    """Nothing here opens a connection."""
    monkeypatch.setenv("ALL_PROXY", "socks5://other.invalid:1")
    monkeypatch.setenv("HTTPS_PROXY", "own.invalid:3128")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert proxy_for(url) == (None if direct else "http://own.invalid:3128")


@pytest.mark.parametrize(
    "form", ["socks4://ann:{}@h:1", "http://ann:{}/x@h:1", "ann:1/{}@h", "ann:{}@h:99999", "x://"]
)
def test_an_unusable_proxy_is_named_without_its_password(monkeypatch, form):
    monkeypatch.setenv("ALL_PROXY", form.format(PASSWORD))
    with pytest.raises(InputError, match="ALL_PROXY") as refusal:
        open_http(OUTSIDE)
    assert PASSWORD not in f"{refusal.value} {refusal.value.__context__}"


@pytest.mark.parametrize("case", ["login for http", "login for https", "down", "no socks"])
@pytest.mark.filterwarnings("ignore::ResourceWarning")
async def test_a_proxys_fault_is_named_and_means_that_nothing_was_sent(monkeypatch, case):
    with listener("server") as server, proxying(server, "ann:right") as proxy:
        named = {"down": "127.0.0.1:1", "no socks": server.replace("http", "socks5")}
        monkeypatch.setenv("ALL_PROXY", named.get(case, f"ann:{PASSWORD}@{proxy.address}"))
        async with open_http(OUTSIDE) as http:
            with pytest.raises(httpx.ProxyError) as fault:
                await http.get(server.replace("http", "https") if "https" in case else server)
    assert "HTTPS_PROXY" in distrust(fault.value)
    assert PASSWORD not in str(fault.value)
    del fault
    gc.collect()  # httpcore leaves the socket of a failed SOCKS handshake to the collector


def test_a_container_gets_the_hosts_routes_in_both_cases(monkeypatch, tmp_path):
    monkeypatch.setenv("ALL_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", "lab.invalid")
    stack = Stack("test", tmp_path)
    pass_proxies(stack, "relay", ["https://outside.invalid/v1", "http://127.0.0.1:8/v1", ""])
    pass_proxies(stack, "firewall", ["https://lab.invalid/w/api.php"])
    wanted = {"https_proxy": "http://proxy.invalid:3128", "no_proxy": "lab.invalid,127.0.0.1:8"}
    wanted |= {name.upper(): value for name, value in wanted.items()}
    assert stack.overlay == {"relay": {"environment": wanted}}


def test_a_run_goes_by_a_proxy_and_keeps_its_password_nowhere(monkeypatch, tmp_path):
    out, cache = tmp_path / "run", os.environ["ECHO_CACHE_DIR"]
    paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1, *lighthouses(tmp_path, 4)]
    monkeypatch.setenv("OPENROUTER_BASE_URL", OUTSIDE)
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with (
        serving(FakeProvider(lighthouse_model, key=KEY)) as url,
        proxying(url, f"ann:{PASSWORD}") as proxy,
    ):
        monkeypatch.setenv("ALL_PROXY", f"bo:{PASSWORD}@{proxy.address}")
        refused = echo_exam("run", "exam-a", *paid, "--out", tmp_path / "refused", code=2).text
        monkeypatch.setenv("ALL_PROXY", f"ann:{PASSWORD}@{proxy.address}")
        said = echo_exam("run", "exam-a", *paid, "--out", out).text
    assert "ALL_PROXY" in refused
    assert counts(out, "M+R+ECHO") == (3, 0, 1, 0)
    assert set(proxy.asked) == {"outside.invalid"}
    files = [path for path in (*out.rglob("*"), *Path(cache).glob("logs/*")) if path.is_file()]
    assert PASSWORD.encode() not in b"".join(
        [(refused + said).encode(), *map(Path.read_bytes, files)]
    )

    engine = SimpleNamespace(rootless=False, shares_kernel=True, machine="x86_64", podman=False)
    monkeypatch.setattr("echo_orchestrator.containers.engine.engine", lambda: engine)
    assert "proxy on this machine's loopback" in obstacle(Run.open(out))
    # Its firewall has a corpus, and so no need of a proxy.
    monkeypatch.delenv("ECHO_WIKIPEDIA_URL")
    monkeypatch.setenv("NO_PROXY", "outside.invalid")
    assert obstacle(Run.open(out)) is None
