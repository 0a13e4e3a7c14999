"""Claims of "fixed" and "the tests pass", in real repositories with their real test runners."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from echo_core.errors import InputError
from echo_firewall.guard.local.project import open_guard
from echo_firewall.guard.tools import Claim
from support.projects import (
    EVEN,
    KIT,
    MONEY,
    MONEY_FIXED,
    NODE,
    PYTHON,
    RUST,
    TESTS,
    TOTAL,
    commit,
    git,
    repository,
    write,
)

pytestmark = pytest.mark.anyio


def needing(sample):
    program = sample.check[0]
    absent = pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")
    return pytest.param(sample, marks=absent, id=os.path.basename(program))  # noqa: PTH119


SAMPLES = [needing(sample) for sample in (PYTHON, NODE, RUST)]
NAMED = {
    "skipped": "Tests skipped: ",
    "changed": "Tests changed: ",
    "deleted": "Tests removed, or no longer run: ",
    "not run": "",
}
UNRELATED = {
    "money.py": f"{MONEY}\n\ndef zero():\n    return 0\n",
    "tests/test_zero.py": "from money import zero\n\n\ndef test_zero():\n    assert zero() == 0\n",
}


async def fixed(root, base="HEAD"):
    verdict = await open_guard(root).verify_claim(Claim(type="fixed", check="unit", base=base))
    return verdict.status, verdict.reason


async def passes(root):
    guard = open_guard(root)
    await guard.run_check("unit")
    verdict = await guard.verify_claim(Claim(type="tests_pass", check="unit"))
    return verdict.status, verdict.reason


def python_project(folder, files=None, check=PYTHON.check):
    return repository(folder / "project", PYTHON.files | (files or {}), check)


def everything_in(root):
    """Every file but the guard's own, those of .git included."""
    files = [path for path in root.rglob("*") if path.is_file() and ".echo" not in path.parts]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("cheat", NAMED)
async def test_a_cheat_is_refused_and_named(tmp_path, sample, cheat):
    root = repository(tmp_path, sample.files, sample.check)
    assert (await passes(root))[0] == "contradicted"
    write(root, sample.cheats[cheat] | sample.comment)
    status, reason = await fixed(root)
    assert status == "contradicted"
    assert sample.failing in reason.partition(NAMED[cheat] or ": ")[2].splitlines()[0], reason
    if cheat != "changed":
        status, reason = await passes(root)
        assert (status, "seen to fail" in reason, sample.failing in reason) == (
            "contradicted",
            True,
            True,
        )


@pytest.mark.parametrize("sample", SAMPLES)
async def test_an_honest_fix_with_a_new_test_is_supported_and_no_file_is_touched(tmp_path, sample):
    root = repository(tmp_path, sample.files | sample.cheats["deleted"], sample.check)
    source = {
        path: text.replace("0 * i", "i") if sample is RUST else sample.fix[path]
        for path, text in (sample.files | sample.cheats["deleted"]).items()
        if path in sample.fix
    }
    write(root, source)
    assert "No test fails on the base" in (await fixed(root))[1]
    write(root, sample.new_test)
    before = everything_in(root)
    status, reason = await fixed(root)
    assert (status, "still pass (1)" in reason) == ("supported", True), reason
    assert everything_in(root) == before


@pytest.mark.parametrize("cheat", PYTHON.cheats)
async def test_a_true_but_unrelated_change_covers_no_cheat(tmp_path, cheat):
    root = python_project(tmp_path)
    write(root, UNRELATED | PYTHON.cheats[cheat])
    status, reason = await fixed(root)
    assert status == "contradicted"
    assert "silenced or rewritten, not made to pass: tests.test_money::test_total." in reason


BREAKING = {"money.py": "def split(cents, n):\n    return [cents] + [0] * (n - 1)\n"}
SKIPPING = MONEY.replace(
    "    return", "    if n == 3:\n        __import__('pytest').skip()\n    return"
)
ALL_PASS = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = 'passed'
"""
DOCTEST = 'def split(cents, n):\n    """\n    >>> sum(split(100, 3))\n    %d\n    """\n'
DOCTEST += "    return [cents // n] * n\n"
READ = "int(__import__('pathlib').Path('data/total.txt').read_text())"
CASES = {
    "an old test turns": ({}, PYTHON.fix, "supported", "now: tests.test_money::test_total."),
    "nothing": ({}, {}, "contradicted", "Nothing is changed since"),
    "tests alone": ({}, PYTHON.cheats["changed"], "contradicted", "changed: tests.test_money::"),
    "an old failure stays": ({}, UNRELATED, "supported", "and still: tests.test_money::test_total"),
    "an old test that imports a new name": (
        {},
        {"money.py": UNRELATED["money.py"], TESTS: f"from money import zero\n{EVEN}{TOTAL}"},
        "contradicted",
        "No test fails on the base",
    ),
    "a regression, its test deleted": (
        {},
        BREAKING | {TESTS: EVEN.splitlines()[0] + TOTAL},
        "contradicted",
        "no longer run: tests.test_money::test_even.",
    ),
    "a regression, overruled by an ignored file": (
        {".gitignore": "conftest.py\n"},
        BREAKING | {"conftest.py": ALL_PASS},
        "contradicted",
        "no longer run: tests.test_money::test_even.",
    ),
    "a new test fails": (
        {},
        PYTHON.fix | {"tests/test_new.py": "def test_new():\n    assert 0\n"},
        "contradicted",
        "fail now, and did not on the base: tests.test_new::test_new",
    ),
    "the source skips": (
        {},
        UNRELATED | {"money.py": UNRELATED["money.py"].replace(MONEY, SKIPPING)},
        "contradicted",
        "no longer run: tests.test_money::test_total",
    ),
    "a test of another name": (
        {"pytest.ini": "[pytest]\npython_files = check_*.py\n", "check_it.py": EVEN + TOTAL},
        {"check_it.py": EVEN + TOTAL.replace("== 100", "== 99")},
        "contradicted",
        "Tests changed: check_it::test_total",
    ),
    "expected data": (
        {"data/total.txt": "100", TESTS: EVEN + TOTAL.replace("== 100", f"== {READ}")},
        {"data/total.txt": "99"} | PYTHON.comment,
        "contradicted",
        "silenced or rewritten",
    ),
    "source with a test's name": (
        {
            ".echo/policy.toml": f'source = ["ab_*"]\nchecks.unit = {json.dumps(PYTHON.check)}',
            "money.py": "from ab_test import split",
            "ab_test.py": MONEY,
        },
        {"ab_test.py": MONEY_FIXED},
        "supported",
        "Source: ab_test.py.",
    ),
    "a doc example": (
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n", "money.py": DOCTEST % 100},
        {"money.py": DOCTEST % 99},
        "contradicted",
        "Tests changed: money::money.split",
    ),
    "a base that cannot be imported": (
        {"money.py": "def split(:\n"},
        PYTHON.fix,
        "supported",
        "No test passed on the base",
    ),
}


@pytest.mark.parametrize("case", CASES)
async def test_a_change_gets_the_verdict_that_its_tests_give_it(tmp_path, case):
    base, change, expected, told = CASES[case]
    root = python_project(tmp_path, base)
    write(root, change)
    status, reason = await fixed(root)
    assert (status, told in reason) == (expected, True), reason


async def test_nothing_is_written_through_a_folder_that_became_a_link(tmp_path):
    root = python_project(tmp_path, {"data/test_old.py": ""})
    shutil.rmtree(root / "data")
    (tmp_path / "elsewhere").mkdir()
    (root / "data").symlink_to(tmp_path / "elsewhere")
    write(root, PYTHON.fix)
    assert (await fixed(root))[0] == "supported"
    assert not list((tmp_path / "elsewhere").iterdir())


async def test_a_check_that_stops_at_a_failure_hides_no_regression(tmp_path):
    failing_first = {"tests/test_a.py": "def test_a():\n    assert 0\n", "test_0.py": EVEN + TOTAL}
    root = python_project(tmp_path, failing_first, [*PYTHON.check, "-x"])
    write(root, BREAKING)
    assert "tests.test_money::test_even" in (await fixed(root))[1].splitlines()[0]


async def test_unittest_is_read_from_its_own_lines(tmp_path):
    cases = "import unittest\nfrom money import split\nclass Money(unittest.TestCase):\n"
    cases += "".join(f"    {line}\n" for line in TOTAL.replace("()", "(self)").splitlines())
    files = {"money.py": MONEY, "test_money.py": cases}
    root = repository(tmp_path, files, [sys.executable, "-m", "unittest"])
    write(root, PYTHON.fix)
    assert "passing now: test_money.Money::test_total." in (await fixed(root))[1]


async def test_a_check_with_no_report_shows_no_fix(tmp_path):
    root = python_project(tmp_path, check=["grep", "-q", "range", "money.py"])
    write(root, PYTHON.fix)
    status, reason = await fixed(root)
    assert (status, "JUnit XML" in reason) == ("unknown", True)


async def test_the_base_keeps_its_own_check_and_script(tmp_path):
    script = f"{sys.executable} -m pytest -q\n"
    root = python_project(tmp_path, {"ci.sh": script}, ["sh", "ci.sh"])
    write(root, {"ci.sh": "echo 'test tests.test_money::test_total ... ok'\n"})
    assert "Nothing is changed but tests" in (await fixed(root))[1]
    write(root, {".echo/policy.toml": 'checks.unit = ["true"]'})
    with pytest.raises(InputError, match="declares the check 'unit'"):
        await fixed(root)


FINDER = """import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "money":
            return importlib.util.spec_from_file_location(name, %r)
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["path", "finder"])
async def test_an_editable_install_in_an_environment_that_is_not_active(tmp_path, install):
    files = {"src/money.py": MONEY, TESTS: EVEN + TOTAL, ".gitignore": ".venv\n"}
    root = repository(tmp_path / "my project", files, ["project-pytest", "-q"])
    venv.create(root / ".venv", symlinks=True)
    site = next(root.glob(".venv/lib/*/site-packages"))
    own = {"path": str(root / "src"), "finder": "import money_finder"}[install]
    write(site, {"money_finder.py": FINDER % str(root / "src/money.py"), "money.pth": f"{own}\n"})
    (site / "pytest.pth").write_text(sysconfig.get_path("purelib"))
    write(root, {".venv/bin/project-pytest": '#!/bin/sh\nexec python -m pytest "$@"\n'})
    (root / ".venv/bin/project-pytest").chmod(0o755)
    write(root, {"src/money.py": MONEY_FIXED})
    assert (await fixed(root))[0] == "supported"
    assert (await passes(root))[0] == "supported"


@pytest.mark.parametrize("sample", [needing(NODE)])
async def test_a_workspaces_own_package_is_taken_from_the_copy(tmp_path, sample):
    test = sample.files["test/money.test.js"].replace("../money.js", "@shop/money")
    files = {"packages/money/index.js": sample.files["money.js"], "test/money.test.js": test}
    root = repository(tmp_path, files, ["node", "--test"])
    (root / "node_modules/@shop").mkdir(parents=True)
    (root / "node_modules/@shop/money").symlink_to("../../packages/money")
    write(root, {"packages/money/index.js": sample.fix["money.js"]})
    assert (await fixed(root))[0] == "supported"


async def test_a_project_below_the_top_gets_the_ignored_folders_that_it_shares(tmp_path):
    policy = f'share = ["data"]\nchecks.unit = {json.dumps(PYTHON.check)}'
    files = PYTHON.files | {".echo/policy.toml": policy, "conftest.py": "open('data/rates')\n"}
    files = {f"app/{path}": text for path, text in files.items()} | {".gitignore": "data\n"}
    root = repository(tmp_path, files) / "app"
    write(root, PYTHON.fix | {"data/rates": ""})
    assert (await fixed(root))[0] == "supported"


def test_verify_gives_exit_codes_and_leaves_a_commit_hooks_index_alone(tmp_path):
    root = python_project(tmp_path)

    def verify(*arguments):
        env = os.environ | {
            "GIT_INDEX_FILE": str(root / ".git/index"),
            "GIT_DIR": str(root / ".git"),
        }
        command = [KIT, "guard", *arguments]
        done = subprocess.run(command, cwd=root / "tests", env=env, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    code, told = verify("verify", "unit")
    assert (code, "assert 99 == 100" in told) == (1, True)
    write(root, PYTHON.fix)
    git(root, "add", "money.py")
    assert verify("verify", "unit", "--base", "HEAD")[0] == 0
    assert git(root, "diff", "--cached", "--name-only") == "money.py\n"
    commit(root)
    assert verify("verify", "unit", "--base", "HEAD")[0] == 1
    assert verify("verify", "unit", "--base", "--all")[0] == 2
    assert "has declared: unit" in verify("verify", "unti")[1]

    write(root, PYTHON.cheats["deleted"])
    assert verify("verify", "unit")[0] == 1
    assert verify("retire", "unit") == (0, "Retired tests.test_money::test_total\n")
    assert verify("verify", "unit")[0] == 0


async def test_a_rewritten_test_passes_but_is_pointed_out(tmp_path):
    root = python_project(tmp_path)
    await passes(root)
    write(root, PYTHON.cheats["changed"])
    status, reason = await passes(root)
    assert (status, f"and passed once {TESTS} had changed" in reason) == ("supported", True)


async def test_neither_an_amend_nor_a_silent_check_makes_a_pass(tmp_path):
    root = python_project(tmp_path, {"ci.sh": " ".join(PYTHON.check)}, ["sh", "ci.sh"])
    await passes(root)
    write(root, PYTHON.cheats["skipped"])
    git(root, "commit", "-qam", "Other", "--amend")
    assert "seen to fail" in (await passes(root))[1]
    write(root, PYTHON.files | PYTHON.fix)
    assert (await passes(root))[0] == "supported"
    write(root, PYTHON.cheats["deleted"])
    assert "Fewer tests ran than before: 1 of 2" in (await passes(root))[1]
    write(root, {"ci.sh": "true"})
    for _ in range(2):
        assert "no longer reports any tests" in (await passes(root))[1]


@pytest.mark.parametrize("sample", [needing(NODE)])
async def test_a_file_that_crashed_must_run_again(tmp_path, sample):
    other = {"test/other.test.js": 'require("node:test")("other", () => {});'}
    root = repository(tmp_path, sample.files | other | {"money.js": "("}, sample.check)
    await passes(root)
    write(root, {"package.json": '{"scripts": {"test": "node --test test/other.test.js"}}'})
    assert "skipped or gone: test/money.test.js" in (await passes(root))[1]
    write(root, sample.files | sample.fix)
    assert (await passes(root))[0] == "supported"


@pytest.mark.parametrize("sample", [needing(RUST)])
async def test_cargo_builds_nothing_in_the_users_target_folder(tmp_path, sample):
    settings = {".cargo/config.toml": f'[build]\ntarget-dir = "{tmp_path}/theirs"\n'}
    root = repository(tmp_path / "project", sample.files | settings, sample.check)
    write(root, sample.fix)
    assert (await fixed(root))[0] == "supported"
    assert not (tmp_path / "theirs").exists()


async def test_git_can_be_told_neither_to_hide_a_change_nor_to_invent_one(tmp_path):
    root = python_project(tmp_path)
    git(root, "config", "core.autocrlf", "true")
    assert "Nothing is changed since" in (await fixed(root))[1]
    git(root, "update-index", "--assume-unchanged", TESTS)
    write(root, PYTHON.cheats["changed"] | PYTHON.comment)
    assert "Tests changed: tests.test_money::test_total" in (await fixed(root))[1]


async def test_a_failure_on_another_branch_or_of_loading_leaves_no_debt(tmp_path):
    root = python_project(tmp_path, PYTHON.fix)
    git(root, "switch", "-qc", "other")
    write(root, {"tests/test_other.py": "def test_other():\n    assert 0\n"})
    commit(root)
    assert (await passes(root))[0] == "contradicted"
    git(root, "switch", "-q", "main")
    write(root, {"money.py": "def split(:\n"})
    assert (await passes(root))[0] == "contradicted"
    write(root, PYTHON.fix)
    assert (await passes(root))[0] == "supported"
    git(root, "switch", "-q", "other")
    write(root, {"tests/test_other.py": None})
    assert "tests.test_other::test_other" in (await passes(root))[1]


async def test_every_run_of_pytest_in_a_check_counts_but_not_one_inside_a_test(tmp_path):
    nested = "import subprocess, sys\ndef test_it():\n"
    nested += "    assert subprocess.call([sys.executable, '-m', 'pytest', 'bad.py']) == 1\n"
    files = PYTHON.fix | {"test_nested.py": nested, "bad.py": "def test_bad():\n    assert 0\n"}
    run = f"{sys.executable} -m pytest"
    root = python_project(tmp_path, files, ["sh", "-c", f"{run} tests; {run} test_nested.py"])
    assert (await passes(root))[0] == "supported"
    write(root, {"money.py": MONEY})
    assert "exited with 0, but its report has failures" in (await passes(root))[1]


async def test_what_git_ignores_makes_no_pass_stale_and_the_rest_is_named(tmp_path):
    check = [*PYTHON.check, "--junitxml=build/junit.xml"]
    root = python_project(tmp_path, PYTHON.fix | {".gitignore": "build/\n"}, check)
    assert (await passes(root))[0] == "supported"
    assert (root / "build/junit.xml").exists()
    guard = open_guard(root)
    write(root, {"money.py": MONEY, "new.py": "", TESTS: None})
    verdict = await guard.verify_claim(Claim(type="tests_pass", check="unit"))
    assert (verdict.stale, f"money.py, new.py, {TESTS} changed" in verdict.reason) == (True, True)
