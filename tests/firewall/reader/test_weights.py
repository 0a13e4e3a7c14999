"""Where the weights come from, and what is refused."""

import json
import shutil

import pytest
from fastapi import FastAPI, Response

from echo_firewall.reader import weights
from fakes.server import serving
from support.kit import echo_exam, lighthouses

ROW = json.dumps({"question": "Who won?", "answer": "Ada", "extracts": ["Ada won."]})


@pytest.fixture
def bare(tmp_path):
    """An empty cache, and a Hub that has nothing."""
    hub = FastAPI()
    hub.head("/{path:path}")(lambda path: Response(status_code=404))
    with serving(hub) as url:
        folders = {"ECHO_CACHE_DIR": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hf")}
        yield folders | {"HF_ENDPOINT": url, "no_proxy": "*"}


def test_without_weights_nothing_falls_back_and_a_rule_is_named(bare):
    said = echo_exam("verify", "-", stdin=ROW, env=bare, code=3)
    assert "--policy supports" in said.stderr
    assert not said.stdout
    assert json.loads(echo_exam("verify", "-", "--policy", "supports", stdin=ROW, env=bare).stdout)


def test_a_run_without_weights_stops_before_any_call(bare, provider, tmp_path):
    flags = [*lighthouses(tmp_path, 2), "--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    assert "would first fetch" in echo_exam("run", "own", *flags, "--dry-run", env=bare).text
    said = echo_exam("run", "own", *flags, "--out", tmp_path / "run", env=bare, code=2).text
    assert "--policy supports" in said
    assert provider.billed_usd == 0
    assert not (tmp_path / "run").exists()


def test_a_named_folder_must_have_the_pinned_files(bare, tmp_path):
    env = bare | {weights.FOLDER_VARIABLE: str(tmp_path / "mine")}
    said = echo_exam("weights", env=env, code=2).text
    assert f"hf download {weights.RERANKER.repo}" in said
    assert "--policy supports" in said
    (source := tmp_path / "mine" / weights.RERANKER.repo).mkdir(parents=True)
    for name in weights.RERANKER.files:
        (source / name).write_text("{}")
    assert "digest differs" in echo_exam("weights", env=env, code=2).text
    assert (source / "config.json").exists()
    assert not list((tmp_path / "cache").rglob("*.onnx"))


@pytest.mark.thorough
def test_a_named_folder_gives_the_models_that_the_hub_gives(bare, tmp_path):
    from huggingface_hub import hf_hub_download

    for pin in weights.PINS:
        for name in pin.files:
            into = tmp_path / "mine" / pin.repo
            hf_hub_download(pin.repo, name, revision=pin.revision, local_dir=into)
    env = bare | {weights.FOLDER_VARIABLE: str(tmp_path / "mine")}
    from_the_folder = echo_exam("verify", "-", stdin=ROW, env=env).stdout
    assert from_the_folder == echo_exam("verify", "-", stdin=ROW).stdout
    shutil.rmtree(tmp_path)
