"""Each cell of the table in docs/explanation/architecture.md, on a real stack, with canaries."""

import json
import secrets
import subprocess
from itertools import chain

import psutil
import pytest

from echo_core.digests import sha256
from echo_core.folders import cache_dir
from echo_core.launcher import APPS, CALLS
from echo_orchestrator.containers.engine import docker
from echo_orchestrator.ledger.keys import receipt_key, seal_key
from support.stacks import inside, new_stack, started

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]

SERVICES = list(APPS)
CANARY = {name: secrets.token_hex(12) for name in ("api key", "gold", "evidence", "model", "game")}
WAY_OUT = {"relay", "firewall"}
SOCKET = ["/var/run/docker.sock"]
WRITABLE = {"orchestrator": ["/work/runs"], "workspace": SOCKET, "harness": SOCKET}

SEARCH = """
import os, sys
found = set()
paths = ["/proc/1/environ", "/proc/self/environ"]
for root, folders, names in os.walk("/"):
    if root == "/":
        folders[:] = set(folders) - {"proc", "sys", "dev", "usr", "opt"}
    paths += [os.path.join(root, name) for name in names]
for path in filter(os.path.isfile, paths):
    try:
        data = open(path, "rb").read()
    except OSError:
        continue
    found |= {wanted for wanted in sys.argv[1:] if bytes.fromhex(wanted) in data}
print(*found)
"""
CONNECT = """
import socket, sys, threading
def connect(host):
    try:
        socket.create_connection((host, int(sys.argv[1])), 2)
        sys.stdout.write(host + " ")
    except OSError:
        pass
for host in sys.argv[2:]:
    threading.Thread(target=connect, args=[host]).start()
"""


@pytest.fixture(scope="module")
def stack():
    with new_stack({"openrouter.key": CANARY["api key"]}) as stack:
        places = {
            "gold": stack.folder / "run",
            "evidence": cache_dir() / "corpora",
            "model": cache_dir() / "models",
            "game": cache_dir() / "games",
        }
        for name, place in places.items():
            place.mkdir(parents=True, exist_ok=True)
            (place / "canary").write_text(CANARY[name])
        yield stack


@pytest.fixture(scope="module")
def containers(stack):
    with started(stack, SERVICES) as found:
        yield found


@pytest.fixture(scope="module")
def holders(stack, containers):
    """For each canary, key and token, the services in whose files or variables it lies."""
    wanted = [text.encode() for text in CANARY.values()]
    wanted += [receipt_key().secret, seal_key().secret, *(token(stack, name) for name in SERVICES)]
    found = {name: inside(c, SEARCH, *map(bytes.hex, wanted)) for name, c in containers.items()}
    return {one: {name for name in SERVICES if one.hex() in found[name].split()} for one in wanted}


@pytest.fixture(scope="module")
def outside(stack, containers):
    """Stands for the internet: a listener on the networks that lead out. Gives its addresses."""
    first, *others = (f"{stack.project}_{service}-out" for service in sorted(WAY_OUT))
    listen = "import socket, time; s = socket.create_server(('', 9000)); time.sleep(900)"
    image = containers["grader"]["Image"]
    canary = docker("run", "-d", f"--network={first}", image, "python3", "-c", listen).strip()
    try:
        for network in others:
            docker("network", "connect", network, canary)
        yield addresses(json.loads(docker("inspect", canary))[0])
    finally:
        docker("rm", "-f", canary)


def callers(service):
    return {caller for caller, called in CALLS.items() if service in called}


def networks(container):
    return container["NetworkSettings"]["Networks"].keys()


def addresses(container, ending=""):
    found = container["NetworkSettings"]["Networks"]
    return [network["IPAddress"] for name, network in found.items() if name.endswith(ending)]


def token(stack, service):
    return (stack.folder / f"{service}.token").read_bytes()


def reached(container, hosts, port):
    return set(inside(container, CONNECT, port, *hosts).split())


@pytest.mark.parametrize(
    ("thing", "holder"),
    [
        ("api key", "relay"),
        ("model", "relay"),
        ("gold", "orchestrator"),
        ("evidence", "firewall"),
        ("game", "games"),
    ],
)
def test_one_container_alone_holds_it(containers, holders, thing, holder):
    assert holders[CANARY[thing].encode()] == {holder}
    assert CANARY[thing] not in json.dumps(containers)


@pytest.mark.parametrize("key", [receipt_key, seal_key])
def test_only_the_orchestrator_holds_the_signing_keys(holders, key):
    assert holders[key().secret] == {"orchestrator"}


@pytest.mark.parametrize("service", SERVICES)
def test_a_token_is_known_to_its_service_and_its_caller_alone(stack, holders, service):
    wanted = {service, "orchestrator", *callers(service)} - {"sandbox", "games"}
    assert holders[token(stack, service)] == wanted


def test_the_sandbox_has_no_secret_no_mount_and_no_swap(stack, containers, holders):
    sandbox, limits = containers["sandbox"], containers["sandbox"]["HostConfig"]
    assert not [found for found in holders.values() if "sandbox" in found]
    assert token(stack, "sandbox").decode() not in json.dumps(sandbox)
    assert not sandbox["Mounts"]
    assert not limits.get("Tmpfs")
    assert "/dev/shm" not in inside(sandbox, "print(open('/proc/mounts').read())")
    assert limits["MemorySwap"] == limits["Memory"]
    assert limits["CpuQuota"] > 0


@pytest.mark.parametrize("service", SERVICES)
def test_only_the_relay_and_the_firewall_have_a_way_out(containers, outside, service):
    names = networks(containers[service])
    closed = docker("network", "inspect", "--format={{.Internal}}", *names).split()
    assert ("false" in closed) == (service in WAY_OUT)
    assert bool(reached(containers[service], outside, 9000)) == (service in WAY_OUT)


@pytest.mark.parametrize("service", sorted(set(SERVICES) - WAY_OUT))
def test_the_host_has_no_address_on_a_closed_containers_networks(containers, service):
    interfaces = psutil.net_if_addrs()
    for network in containers[service]["NetworkSettings"]["Networks"].values():
        bridge = interfaces[f"br-{network['NetworkID'][:12]}"]
        assert not [address for address in bridge if address.family.name == "AF_INET"]


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_shares_a_network_only_with_those_it_calls_or_serves(containers, service):
    others = set(SERVICES) - {service, "orchestrator"}
    wanted = others if service == "orchestrator" else {*CALLS.get(service, ()), *callers(service)}
    assert {o for o in others if networks(containers[o]) & networks(containers[service])} == wanted
    # The host has no route to a closed network, so it would send a probe from a container with a
    # way out off the machine. Those probe only each other's open networks.
    hosts = {o: addresses(containers[o], "-out" if service in WAY_OUT else "") for o in others}
    answered = reached(containers[service], chain(*hosts.values()), 8700)
    assert {o for o in others if answered.intersection(hosts[o])} == wanted


@pytest.mark.parametrize("service", SERVICES)
def test_no_root_no_capabilities_and_limits_in_force(containers, service):
    container = containers[service]
    status = inside(container, "print(open('/proc/self/status').read())").splitlines()
    fields = dict(line.split(":\t", 1) for line in status if ":\t" in line)
    assert "0" not in fields["Uid"].split()
    assert (int(fields["CapBnd"], 16), fields["NoNewPrivs"]) == (0, "1")
    assert container["HostConfig"]["Memory"] > 0
    assert container["HostConfig"]["PidsLimit"] > 0
    assert not container["HostConfig"]["PortBindings"]
    assert container["State"]["Health"]["Status"] == "healthy"


@pytest.mark.parametrize("service", SERVICES)
def test_only_the_run_folder_and_swebenchs_docker_socket_can_be_written(containers, service):
    assert containers[service]["HostConfig"]["ReadonlyRootfs"]
    writable = [mount["Destination"] for mount in containers[service]["Mounts"] if mount["RW"]]
    assert writable == WRITABLE.get(service, [])


@pytest.mark.parametrize("service", ["relay", "sandbox", "games"])
def test_routes_refuse_another_services_token_and_the_digest(stack, containers, service):
    ask = """
import sys, urllib.request
headers = {"Authorization": f"Bearer {sys.argv[2]}"}
request = urllib.request.Request(f"http://{sys.argv[1]}:8700/openapi.json", headers=headers)
try:
    print(urllib.request.urlopen(request).status)
except urllib.error.HTTPError as error:
    print(error.code)
"""
    own = token(stack, service)
    offers = [own.decode(), token(stack, "grader").decode(), sha256(own)]
    answers = [inside(containers["orchestrator"], ask, service, offer) for offer in offers]
    assert answers == ["200", "401", "401"]


@pytest.mark.parametrize(
    ("service", "absent"),
    [
        ("grader", "echo_relay"),
        ("relay", "echo_grader"),
        ("firewall", "echo_grader"),
        ("relay", "numpy"),
        ("sandbox", "echo_grader"),
        ("games", "echo_orchestrator"),
    ],
)
def test_an_image_holds_only_what_its_service_needs(containers, service, absent):
    command = ["docker", "exec", containers[service]["Id"], "python3", "-c"]
    assert subprocess.run([*command, "import echo_core"], capture_output=True).returncode == 0
    assert (
        b"No module" in subprocess.run([*command, f"import {absent}"], capture_output=True).stderr
    )
