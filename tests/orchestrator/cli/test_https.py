"""Real providers and Wikipedia speak https, which the other tests' servers do not."""

import json
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runtimes.compose import obstacle
from fakes.provider import KEY, FakeProvider
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia
from support.kit import counts, echo_exam, lighthouse_model, lighthouses


@pytest.fixture
def pem(tmp_path):
    """A key and its self-signed certificate for loopback."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=loopback")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    form = serialization.Encoding.PEM
    secret = key.private_bytes(
        form, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path = tmp_path / "loopback.pem"
    path.write_bytes(secret + certificate.public_bytes(form))
    return path


@pytest.mark.parametrize("secure", ["provider", "wikipedia"])
def test_a_server_is_used_only_once_its_certificate_is_trusted(tmp_path, monkeypatch, pem, secure):
    _, questions, _, corpus = lighthouses(tmp_path, 4)
    provider = FakeProvider(lighthouse_model, key=KEY)
    wikipedia = FakeWikipedia(map(json.loads, corpus.read_text().splitlines()))
    paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    command, out = ["run", "exam-a", "--questions", questions, *paid], tmp_path / "run"
    with (
        serving(provider, pem if secure == "provider" else None) as provider_url,
        serving(wikipedia, pem if secure == "wikipedia" else None) as wikipedia_url,
    ):
        monkeypatch.setenv("OPENROUTER_BASE_URL", provider_url)
        monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
        monkeypatch.setenv("ECHO_WIKIPEDIA_URL", f"{wikipedia_url}/w/api.php")
        refused = echo_exam(*command, "--out", tmp_path / "refused", code=2)
        assert "SSL_CERT_FILE" in refused.text
        assert not {"provider": provider, "wikipedia": wikipedia}[secure].requests
        echo_exam(*command, "--out", out, env={"SSL_CERT_FILE": str(pem)})
    assert counts(out, "M+R+ECHO") == (3, 0, 1, 0)
    engine = SimpleNamespace(rootless=False, shares_kernel=True)
    monkeypatch.setattr("echo_orchestrator.containers.engine.engine", lambda: engine)
    assert "https" in obstacle(Run.open(out))
