"""The lock on systems that no test runs on. Only the package index is asked."""

import re
import subprocess
from pathlib import Path

import pytest
from uv import find_uv_bin

pytestmark = pytest.mark.install

LOCK = Path(__file__).parents[3] / "requirements" / "kit.txt"


@pytest.mark.parametrize(
    ("machine", "macos", "compiled"),
    [("x86_64", "13.0", ("cmarkgfm", "text2num")), ("aarch64", "14.0", ())],
)
def test_a_mac_gets_wheels(tmp_path, monkeypatch, machine, macos, compiled):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", macos)
    pins = re.findall(r"(?m)^(\w.*) \\$", LOCK.read_text())
    wanted = "\n".join(pin for pin in pins if pin.partition("==")[0] not in compiled)
    command = [find_uv_bin(), "pip", "install", "--dry-run", "--no-deps", "--only-binary=:all:"]
    command += [f"--python-platform={machine}-apple-darwin", "--python-version=3.13"]
    command += [f"--target={tmp_path}", "--requirements=-"]
    done = subprocess.run(command, input=wanted, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "+ cryptography==" in done.stderr
