"""Every route of every service, under requests made from its schema.

ROUTE_EXAMPLES sets how many well-formed requests a route gets, and how many malformed ones.
"""

import json
import os
import socket
import subprocess

import anyio.from_thread
import httpx
import jsonschema_rs
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings

from echo_core.launcher import APPS, create_app, running
from echo_core.service import MAX_BODY_BYTES, MAX_NESTING
from echo_sandbox.programs.forks import PARENT

EXAMPLES = int(os.environ.get("ROUTE_EXAMPLES", "10"))
HEADERS = {"authorization": "Bearer token", "content-type": "application/json"}
PATH_FIELDS = ("data", "sample", "questions", "evidence")


class Service:
    def __init__(self, app, portal, http):
        self.portal, self.http = portal, http
        self.document = app.openapi()
        schema = schemathesis.openapi.from_dict(self.document)
        self.operations = [found.ok() for found in schema.get_all_operations()]

    def send(self, method, path, headers=HEADERS, **more):
        request = self.http.build_request(method.upper(), path, headers=headers, **more)
        return self.portal.call(self.http.send, request)

    def validator(self, operation):
        body = self.document["paths"][operation.path][operation.method].get("requestBody")
        shape = body["content"]["application/json"]["schema"] if body else {}
        return jsonschema_rs.Draft202012Validator(
            shape | {"components": self.document["components"]}
        )


@pytest.fixture
def confined(provider, tmp_path, monkeypatch):
    """Stops, and fails on, any program but the sandbox and any connection but to the provider."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("ECHO_WIKIPEDIA_URL", f"{provider.url}/w/api.php")
    provider.answer = lambda body: "Answer: Paris"
    escapes = []
    connect, execute = socket.socket.connect, subprocess.Popen._execute_child

    def refuse(*args, **_):
        escapes.append(args)
        raise PermissionError("generated input must stay in the test")

    def connect_to_fake(self, address):
        allowed = address == ("127.0.0.1", httpx.URL(provider.url).port)
        return connect(self, address) if allowed else refuse(address)

    def execute_sandbox(self, command, *more):
        return execute(self, command, *more) if command == PARENT else refuse(command)

    monkeypatch.setattr(socket.socket, "connect", connect_to_fake)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(subprocess.Popen, "_execute_child", execute_sandbox)
    yield
    assert not escapes


@pytest.fixture(params=APPS)
def service(request, confined):
    app = create_app(request.param, "token")
    http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://service")
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(running([app])),
    ):
        yield Service(app, portal, http)


def harmless(value, url, field=None):
    """The same shape, with the fake provider as every model and a missing file as every path."""
    if isinstance(value, dict):
        tamed = {name: harmless(inner, url, name) for name, inner in value.items()}
        if "plan" in tamed:  # no run can start without its questions
            tamed["questions"] = tamed.get("questions") or "missing"
            tamed["models"] = tamed.get("models") or [f"openai/vendor/alpha@{url}"]
        if field == "sources":  # the schema shows the tag as optional, and no search works without
            tamed.setdefault("kind", "corpus" if "sha256" in tamed else "wikipedia")
        return tamed
    if isinstance(value, list):
        return [harmless(inner, url, field) for inner in value]
    if not isinstance(value, str) or not value:
        return value
    if field in ("spec", "models"):
        specs = ["openrouter/vendor/alpha", f"openai/vendor/alpha@{url}", f"llama/x@{url}", "none"]
        return specs[len(value) % len(specs)]
    if field == "plan":
        return "practice" if len(value) % 4 else "missing"
    return "missing" if field in PATH_FIELDS else value


def exercise(service, operation, mode, url):
    validator = service.validator(operation)
    statuses = []

    @settings(
        max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    @given(operation.as_strategy(generation_mode=mode))
    def send(case):
        body = harmless(case.body, url)
        content = body if isinstance(body, bytes) else json.dumps(body, default=lambda _: None)
        reply = service.send(
            operation.method, case.formatted_path, content=content, params=case.query or None
        )
        statuses.append(reply.status_code)
        assert reply.status_code < 500, content
        if isinstance(body, bytes) or not validator.is_valid(json.loads(content)):
            assert 400 <= reply.status_code < 500, content
        if reply.status_code >= 400:
            assert reply.json()["error"]

    send()
    return statuses


def test_a_bad_request_gets_a_4xx_and_none_gets_a_500(service, provider):
    for operation in service.operations:
        modes = list(schemathesis.GenerationMode) if operation.body or operation.query else []
        for mode in modes or [schemathesis.GenerationMode.POSITIVE]:
            statuses = exercise(service, operation, mode, provider.url)
            print(operation.label, mode.value, len(statuses), sorted(set(statuses)))
            assert statuses


def test_every_route_but_health_wants_the_token(service):
    for operation in service.operations:
        for headers in ({}, {"authorization": "Bearer other"}):
            status = service.send(operation.method, operation.path, headers).status_code
            assert status == (200 if operation.path == "/health" else 401)


def test_oversized_and_deep_bodies_are_refused_at_the_limit(service):
    chunk = b" " * 2**20
    read = []

    async def endless():
        while True:
            read.append(len(chunk))
            yield chunk

    declared = HEADERS | {"content-length": str(MAX_BODY_BYTES + 1)}
    for path in [found.path for found in service.operations if found.body]:
        read.clear()
        assert service.send("POST", path, declared, content=endless()).status_code == 413
        assert not read
        assert service.send("POST", path, content=endless()).status_code == 413
        assert sum(read) == MAX_BODY_BYTES + len(chunk)
        for depth, status in [(MAX_NESTING, 422), (MAX_NESTING + 2, 400), (10**6, 400)]:
            nested = b"[" * depth + b"]" * depth
            assert service.send("POST", path, content=nested).status_code == status
