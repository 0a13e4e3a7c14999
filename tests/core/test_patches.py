import subprocess

import pytest

from echo_core.patches import by_file, is_test_path, with_last_newline

NAMES = ["plain.py", "two words.py", "a b/c.py", "café.py", 'quo"te.py', "back\\slash", "tab\t.py"]


@pytest.mark.parametrize("quote", ["true", "false"])
def test_a_diff_splits_into_its_files_whatever_their_names_and_contents(tmp_path, quote):
    def git(*words):
        command = ["git", "-c", f"core.quotepath={quote}", *words]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    (tmp_path / "a b").mkdir()
    for name in NAMES:
        (tmp_path / name).write_text("diff --git a/decoy b/decoy\n")
    git("init", "-q")
    git("add", "-A")
    diff = git("diff", "--cached", "--no-renames")
    parts = by_file(diff)
    assert sorted(path for path, _ in parts) == sorted(NAMES)
    assert "".join(part for _, part in parts) == diff


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        ("tests/data/page.html", True),
        ("testing/helpers.py", True),
        ("sympy/core/tests/helpers.py", True),
        ("test_requests.py", True),
        ("shop/tests.py", True),
        ("shop/conftest.py", True),
        ("setup.cfg", True),
        ("bin/test", True),
        ("django/test/client.py", False),
        ("src/_pytest/unittest.py", False),
        ("shop/latest.py", False),
    ],
)
def test_tests_and_their_settings_are_told_from_source(path, is_test):
    assert is_test_path(path) == is_test


@pytest.mark.parametrize(("patch", "ended"), [("", ""), ("+a", "+a\n"), ("+a\n \n", "+a\n \n")])
def test_a_patch_gains_a_last_newline_and_loses_nothing(patch, ended):
    assert with_last_newline(patch) == ended
