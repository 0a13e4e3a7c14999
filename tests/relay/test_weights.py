"""GGUF files, whole and split: on the Hub, on disk and in containers."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Response

from echo_core.digests import sha256
from echo_core.errors import InputError
from echo_core.relay import Model
from echo_core.transport import open_http
from echo_orchestrator.containers.stack import Stack
from echo_orchestrator.publishing.compose_file import _mount_models
from echo_orchestrator.publishing.weights import Weights
from echo_orchestrator.runtimes.compose import _mount_weights
from echo_relay.app import create_app
from echo_relay.hub import choose_files
from echo_relay.hub_models import HubModel
from echo_relay.weights import find_weights
from fakes.llama import write_program
from fakes.server import serving
from support.kit import echo_exam


def split(stem):
    return [f"{stem}-0000{n}-of-00002.gguf" for n in (1, 2)]


FILES = [
    *("README.md", "mmproj-Q8_0.gguf", "m-q4_k_m.gguf", *split("m-q4_k_m")),
    *("m-UD-Q4_K_M.gguf", "m-UD-Q4_K_XL.gguf", "m-Q5_0.gguf", *split("Q5_0/m-Q5_0")),
    *(*split("Q8_0/m-Q8_0"), *split("BF16/model"), split("m-Q6_K")[0]),
]


def content(name):
    return b"GGUF" + Path(name).name.encode()


def digest_of(parts):
    return sha256("".join(f"{sha256(content(part))}\n" for part in parts).encode())


def put(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).write_bytes(content(name))
    return [folder / name for name in names]


@pytest.mark.parametrize(
    ("choice", "files"),
    [
        ({}, ["m-q4_k_m.gguf"]),
        ({"quant": "Q4_K_M"}, ["m-q4_k_m.gguf"]),
        ({"quant": "Q5_0"}, ["m-Q5_0.gguf"]),
        ({"quant": "q8_0"}, split("Q8_0/m-Q8_0")),
        ({"quant": "BF16"}, split("BF16/model")),
        ({"quant": "UD-Q4_K_M"}, ["m-UD-Q4_K_M.gguf"]),
        ({"quant": "Q4_K_XL"}, ["m-UD-Q4_K_XL.gguf"]),
        ({"file": split("m-q4_k_m")[1]}, split("m-q4_k_m")),
    ],
)
def test_a_name_picks_the_whole_file_or_else_all_parts(choice, files):
    assert choose_files(HubModel("o/r", **choice), FILES) == files


@pytest.mark.parametrize(("quant", "said"), [("Q2_K", "m-q4_k_m.gguf"), ("Q6_K", "lacks m-Q6_K")])
def test_a_quant_that_cannot_be_had_is_refused(quant, said):
    with pytest.raises(InputError, match=said):
        choose_files(HubModel("o/r", quant=quant), FILES)


@pytest.fixture
def hub(tmp_path):
    """Every repository holds `FILES`. The Hub's client reads `env` as it is imported."""
    app, downloads = FastAPI(), []

    @app.get("/api/models/{owner}/{repo}/tree/main")
    def listing(owner: str):
        def entry(name):
            oid = "*" * 64 if owner == "gated" else sha256(content(name))
            lfs = {"oid": oid, "size": 4, "pointerSize": 130}
            return {"type": "file", "path": name, "size": 4, "oid": "0" * 40, "lfs": lfs}

        return list(map(entry, FILES))

    @app.head("/{owner}/{repo}/resolve/{revision}/{name:path}")
    def describe(name: str):
        if name not in FILES:
            return Response(status_code=404, headers={"x-error-code": "EntryNotFound"})
        headers = {"x-repo-commit": "a" * 40, "etag": sha256(content(name))}
        return Response(content(name), headers=headers)

    @app.get("/{owner}/{repo}/resolve/{revision}/{name:path}")
    def download(name: str):
        downloads.append(name)
        return describe(name)

    with serving(app) as url:
        env = {"ECHO_CACHE_DIR": str(tmp_path), "HF_HOME": str(tmp_path / "hf"), "no_proxy": "*"}
        env |= {"HF_ENDPOINT": url, "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "0"}
        yield SimpleNamespace(env=env, downloads=downloads)


def test_a_model_is_checked_by_the_listing_and_downloaded_once(hub):
    whole, parts = sha256(content("m-q4_k_m.gguf")), split("Q8_0/m-Q8_0")
    wanted = [
        ("owner/repo:Q8_0", sha256(content(parts[0]))),
        ("owner/repo", whole),
        ("owner/repo:q8_0", digest_of(parts)),
        ("owner/repo", whole),
        ("gated/repo:UD-Q4_K_XL", whole),
        ("owner/repo/absent.gguf", whole),
    ]
    code = f"""if True:
        from echo_core.errors import InputError
        from echo_relay.prepare import check_pinned, prepare_model
        for name, digest in {wanted}:
            try:
                check_pinned("llama/" + name, digest)
                print(prepare_model("llama/" + name, with_server=False).name)
            except InputError as error:
                print(error)
    """
    command = [sys.executable, "-c", code]
    other, *names, absent = subprocess.check_output(
        command, env=os.environ | hub.env, text=True
    ).splitlines()
    assert "Nothing was downloaded" in other
    assert names == ["m-q4_k_m.gguf", split("m-Q8_0")[0], "m-q4_k_m.gguf", "m-UD-Q4_K_XL.gguf"]
    assert "neither a file here nor on the Hub" in absent
    assert hub.downloads == ["m-q4_k_m.gguf", *parts, "m-UD-Q4_K_XL.gguf"]


@pytest.mark.parametrize("flags", [["--runtime", "local"], ["--dry-run"]])
def test_a_plan_that_pins_other_weights_downloads_nothing(hub, tmp_path, flags):
    pytest.importorskip("arcengine")
    said = echo_exam("run", "arc-agi-3-cpu", *flags, env=hub.env, cwd=tmp_path, code=2).text
    assert "not the plan's model" in said
    assert hub.downloads == []


def test_a_cache_that_holds_both_forms_gives_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path))
    whole, *_ = put(HubModel("o/r", "Q4_K_M").folder, ["m-q4_k_m.gguf", *split("m-q4_k_m")])
    assert find_weights("o/r:Q4_K_M") == whole


def test_any_part_or_their_folder_names_the_model_and_none_may_be_missing(tmp_path):
    first, second = put(tmp_path, split("m"))
    assert {find_weights(str(name)) for name in (first, second, tmp_path)} == {first}
    second.unlink()
    with pytest.raises(InputError, match=f"{second} is missing"):
        find_weights(str(first))


@pytest.mark.anyio
async def test_the_digest_covers_every_part(connect, tmp_path, monkeypatch):
    monkeypatch.setenv("ECHO_LLAMA_SERVER", str(write_program(tmp_path)))
    first, _ = put(tmp_path, split("m"))
    with serving(create_app("token")) as url:
        async with open_http() as http:
            quote = await connect(http, url).quote(Model(spec=f"llama/{first}"))
    assert quote.identity["gguf_sha256"] == digest_of(split("m"))


@pytest.mark.parametrize("name", [f"models/{split('m')[0]}", f"models/{split('m')[1]}", "models"])
def test_every_part_is_mounted_in_compose_and_in_a_published_rerun(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    parts = put(tmp_path / "models", split("m"))
    stack, published = Stack("test", tmp_path), {"volumes": []}
    _mount_weights(stack, {f"llama/{name}": find_weights(name)})
    _mount_models(published, [Weights(f"llama/{name}", "0" * 64, parts[0].name, converted=False)])
    for volumes in (stack.overlay["relay"]["volumes"], published["volumes"][1:]):
        mounted = {volume["target"]: Path(volume["source"]).name for volume in volumes}
        assert mounted == {f"/tmp/models/{part.name}": part.name for part in parts}
