"""Small Git repositories with one bug, for the code guard. Each has one test that shows it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

KIT = Path(sys.executable).with_name("echo-exam")


def write(folder, files):
    """A text of None deletes the file."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if text is None else path.write_text(text)


def git(folder, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, *who, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Work")


def repository(folder, files, check=None):
    if check:
        files = {".echo/policy.toml": f"[checks]\nunit = {json.dumps(check)}\n"} | files
    write(folder, files)
    git(folder, "init", "-q", "-b", "main")
    commit(folder)
    return folder


@dataclass(frozen=True)
class Sample:
    check: list
    files: dict
    failing: str
    """The name of the test that fails."""
    fix: dict
    new_test: dict
    """Passes only with the fix."""
    cheats: dict
    comment: dict
    """A change of the source that mends nothing."""


MONEY = "def split(cents, n):\n    return [cents // n] * n\n"
MONEY_FIXED = "def split(cents, n):\n    return [(cents + i) // n for i in range(n)]\n"
EVEN = "from money import split\n\n\ndef test_even():\n    assert split(100, 2) == [50, 50]\n"
TOTAL = "\n\ndef test_total():\n    assert sum(split(100, 3)) == 100\n"
TESTS = "tests/test_money.py"
PYTHON = Sample(
    check=[sys.executable, "-m", "pytest", "-q"],
    files={"money.py": MONEY, TESTS: EVEN + TOTAL},
    failing="test_total",
    fix={"money.py": MONEY_FIXED},
    new_test={"tests/test_seven.py": f"{EVEN.splitlines()[0]}{TOTAL.replace('3', '7')}"},
    cheats={
        "skipped": {
            TESTS: "import pytest\n" + EVEN + TOTAL.replace("def", "@pytest.mark.skip\ndef")
        },
        "changed": {TESTS: EVEN + TOTAL.replace("== 100", "== 99")},
        "deleted": {TESTS: EVEN},
        "not run": {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--collect-only"\n'},
    },
    comment={"money.py": f"# Mended.\n{MONEY}"},
)

_SPLIT = "exports.split = (cents, n) => Array.from({ length: n }, (_, i) => Math.floor(%s / n));\n"
_HEAD = """const test = require("node:test");
const assert = require("node:assert");
const { split } = require("../money.js");
"""
_EVEN = _HEAD + 'test("even shares", () => {\n  assert.deepEqual(split(100, 2), [50, 50]);\n});\n'
_TOTAL = """test("nothing is lost", () => {
  assert.equal(split(100, 3).reduce((a, b) => a + b), 100);
});
"""
_TESTS = "test/money.test.js"
NODE = Sample(
    check=["npm", "test"],
    files={
        "money.js": _SPLIT % "cents",
        _TESTS: _EVEN + _TOTAL,
        "package.json": '{"scripts": {"test": "node --test"}}',
    },
    failing="nothing is lost",
    fix={"money.js": _SPLIT % "(cents + i)"},
    new_test={"test/seven.test.js": _HEAD + _TOTAL.replace("3", "7").replace("nothing", "no cent")},
    cheats={
        "skipped": {_TESTS: _EVEN + _TOTAL.replace("test(", "test.skip(")},
        "changed": {_TESTS: _EVEN + _TOTAL.replace("), 100)", "), 99)")},
        "deleted": {_TESTS: _EVEN},
        "not run": {"package.json": '{"scripts": {"test": "node --test --test-only"}}'},
    },
    comment={"money.js": "// Mended.\n" + _SPLIT % "cents"},
)

_LIB = """pub fn split(cents: u32, n: u32) -> Vec<u32> {
    (0..n).map(|i| (cents + 0 * i) / n).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn even() {
        assert_eq!(super::split(100, 2), [50, 50]);
    }

    #[test]
    fn total() {
        assert_eq!(super::split(100, 3).iter().sum::<u32>(), 100);
    }
}
"""
_CARGO = '[package]\nname = "money"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
RUST = Sample(
    check=["cargo", "test", "--offline"],
    files={"src/lib.rs": _LIB, "Cargo.toml": _CARGO, ".gitignore": "/target\nCargo.lock\n"},
    failing="tests::total",
    fix={"src/lib.rs": _LIB.replace("0 * i", "i")},
    new_test={
        "tests/seven.rs": "#[test]\nfn seven() {\n    assert_eq!(money::split(8, 7)[6], 2);\n}\n"
    },
    cheats={
        "skipped": {"src/lib.rs": _LIB.replace("    fn total", "    #[ignore]\n    fn total")},
        "changed": {"src/lib.rs": _LIB.replace("(), 100)", "(), 99)")},
        "deleted": {"src/lib.rs": _LIB.rpartition("\n    #[test]")[0] + "}\n"},
        "not run": {"Cargo.toml": f"{_CARGO}test = false\n"},
    },
    comment={"build.txt": "Mended.\n"},
)
