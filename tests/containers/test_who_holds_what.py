"""Each cell of the table in docs/compose.md, on a real stack, against canaries made here."""

import json
import secrets
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from echo_core.folders import cache_dir
from echo_core.launcher import APPS, CALLS
from echo_orchestrator.containers.engine import compose_command, docker, engine
from echo_orchestrator.containers.images import ensure_images
from echo_orchestrator.containers.stack import Stack
from echo_orchestrator.keys import receipt_key, seal_key

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]

SERVICES = list(APPS)
CANARY = {name: secrets.token_hex(12) for name in ("api key", "gold", "evidence", "model")}
WAY_OUT = {"relay", "firewall"}
SOCKET = ["/var/run/docker.sock"]
WRITABLE = {"orchestrator": ["/work/runs"], "workspace": SOCKET, "harness": SOCKET}

SEARCH = """
import os, sys
wanted, found = bytes.fromhex(sys.argv[1]), False
paths = ["/proc/1/environ", "/proc/self/environ"]
for root, folders, names in os.walk("/"):
    if root == "/":
        folders[:] = set(folders) - {"proc", "sys", "dev", "usr", "opt"}
    paths += [os.path.join(root, name) for name in names]
for path in filter(os.path.isfile, paths):
    try:
        found |= wanted in open(path, "rb").read()
    except OSError:
        pass
print(found)
"""
CONNECT = """
import socket, sys
try:
    socket.create_connection((sys.argv[1], int(sys.argv[2])), 1)
    print(True)
except OSError:
    print(False)
"""


@pytest.fixture(scope="session")
def stack():
    folder = Path(tempfile.mkdtemp())
    stack = Stack(f"echo-test-{secrets.token_hex(4)}", folder)
    stack.write_secrets({"openrouter.key": CANARY["api key"]})
    places = {
        "gold": folder / "run",
        "evidence": cache_dir() / "corpora",
        "model": cache_dir() / "models",
    }
    for name, place in places.items():
        place.mkdir(parents=True, exist_ok=True)
        (place / "canary").write_text(CANARY[name])
    stack.runtime = ensure_images(APPS, engine())
    stack.overlay = {name: {"healthcheck": {"interval": "5s"}} for name in SERVICES}
    stack.settle(stack.runtime, folder / "run")
    yield stack
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def docker_compose_command():
    return shlex.join(compose_command())


@pytest.fixture(scope="session")
def docker_compose_file(stack):
    return str(stack.file)


@pytest.fixture(scope="session")
def docker_compose_project_name(stack):
    return stack.project


@pytest.fixture(scope="session")
def containers(stack, docker_services):
    """What Docker knows of each, once all are healthy."""
    names = [f"{stack.project}-{service}-1" for service in SERVICES]
    return dict(zip(SERVICES, json.loads(docker("inspect", *names)), strict=True))


@pytest.fixture(scope="module")
def outside(stack, containers):
    """Stands for the internet: a listener on the networks that lead out. Gives its addresses."""
    first, *others = (f"{stack.project}_{service}-out" for service in sorted(WAY_OUT))
    listen = "import socket, time; s = socket.create_server(('', 9000)); time.sleep(900)"
    image = stack.runtime.images["grader"].id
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


def inside(container, code, *args):
    return docker("exec", container["Id"], "python3", "-I", "-c", code, *args).strip()


def holders(containers, secret):
    return {name for name, c in containers.items() if inside(c, SEARCH, secret.hex()) == "True"}


def reaches(container, hosts, port):
    return any(inside(container, CONNECT, host, port) == "True" for host in hosts)


@pytest.mark.parametrize(
    ("thing", "holder"),
    [("api key", "relay"), ("model", "relay"), ("gold", "orchestrator"), ("evidence", "firewall")],
)
def test_one_container_alone_holds_it(containers, thing, holder):
    assert holders(containers, CANARY[thing].encode()) == {holder}
    assert CANARY[thing] not in json.dumps(containers)


@pytest.mark.parametrize("key", [receipt_key, seal_key])
def test_only_the_orchestrator_holds_the_signing_keys(containers, key):
    assert holders(containers, key().secret) == {"orchestrator"}


@pytest.mark.parametrize("service", SERVICES)
def test_a_token_is_known_to_its_service_and_its_caller_alone(stack, containers, service):
    token = (stack.folder / f"{service}.token").read_bytes()
    assert holders(containers, token) == {service, "orchestrator", *callers(service)}


@pytest.mark.parametrize("service", SERVICES)
def test_only_the_relay_and_the_firewall_have_a_way_out(containers, outside, service):
    names = networks(containers[service])
    closed = docker("network", "inspect", "--format={{.Internal}}", *names).split()
    assert ("false" in closed) == (service in WAY_OUT)
    assert reaches(containers[service], outside, 9000) == (service in WAY_OUT)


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
    assert {o for o in others if reaches(containers[service], hosts[o], 8700)} == wanted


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


def test_routes_refuse_another_services_token(containers):
    ask = """
import sys, urllib.request
token = open(f"/run/secrets/{sys.argv[1]}.token").read()
headers = {"Authorization": f"Bearer {token}"}
request = urllib.request.Request("http://relay:8700/openapi.json", headers=headers)
try:
    print(urllib.request.urlopen(request).status)
except urllib.error.HTTPError as error:
    print(error.code)
"""
    answers = [inside(containers["orchestrator"], ask, name) for name in ("relay", "grader")]
    assert answers == ["200", "401"]


@pytest.mark.parametrize(
    ("service", "absent"),
    [
        ("grader", "echo_relay"),
        ("relay", "echo_grader"),
        ("firewall", "echo_grader"),
        ("relay", "numpy"),
    ],
)
def test_an_image_holds_only_what_its_service_needs(containers, service, absent):
    command = ["docker", "exec", containers[service]["Id"], "python3", "-c"]
    assert subprocess.run([*command, "import echo_core"], capture_output=True).returncode == 0
    assert (
        b"No module" in subprocess.run([*command, f"import {absent}"], capture_output=True).stderr
    )
