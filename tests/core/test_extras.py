import json
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from echo_core import __version__, extras
from echo_core.errors import InputError

BY_NAME = [f"echo-exam[memx]=={__version__}"]
COMMIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}
HERE = Path(__file__)


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """The record that an installer leaves, of a kit with no extra."""
    record = tmp_path / "echo_exam-0.dist-info" / "direct_url.json"
    record.parent.mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    return lambda fields: record.write_text(json.dumps(fields))


def command(extra):
    with pytest.raises(InputError, match=f"`{extra}` extra is not installed") as raised:
        extras.require(extra)
    return shlex.split(str(raised.value).splitlines()[-1])


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"url": HERE.as_uri()}, [f"echo-exam[memx] @ {HERE.as_uri()}"]),
        (
            {"url": HERE.parent.as_uri(), "dir_info": {"editable": True}},
            ["--editable", f"{HERE.parent}[memx]"],
        ),
        (
            {"url": "ssh://git@x.test/kit", **COMMIT},
            ["echo-exam[memx] @ git+ssh://git@x.test/kit@abc"],
        ),
        (
            {"url": "https://x.test/all", "subdirectory": "kit", **COMMIT},
            ["echo-exam[memx] @ git+https://x.test/all@abc#subdirectory=kit"],
        ),
        (
            {"url": HERE.as_uri(), **COMMIT},
            [f"echo-exam[memx] @ git+file://localhost{HERE}@abc"],
        ),
        ({"url": "https://me:secret@x.test/kit", **COMMIT}, BY_NAME),
        ({"url": "https://secret@x.test/kit", **COMMIT}, BY_NAME),
        ({"url": "https://x.test/kit.whl?token=secret"}, BY_NAME),
        ({"url": HERE.with_name("gone.whl").as_uri()}, BY_NAME),
        ({}, BY_NAME),
    ],
)
def test_the_command_takes_the_kit_from_where_it_came(origin, fields, wanted):
    origin(fields)
    assert command("memx") == [sys.executable, "-m", "uv", "pip", "install", *wanted]


def test_pip_is_named_where_there_is_one(origin, monkeypatch):
    origin({})
    monkeypatch.setattr(extras, "find_spec", lambda module: module == "pip")
    assert command("memx") == [sys.executable, "-m", "pip", "install", *BY_NAME]


def test_every_extra_is_known():
    project = tomllib.loads((HERE.parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["optional-dependencies"].keys() == extras.MODULES.keys()
