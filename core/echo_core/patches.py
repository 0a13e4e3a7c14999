"""Git diffs, taken apart by file."""

import re
from pathlib import PurePosixPath

REPRODUCTION = "reproduce.py"
"""The agent's script, at the repository's root. It is evidence, and no part of a fix."""

TEST_FOLDERS = {"test", "tests", "testing"}
TEST_SETTINGS = {
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py"),
    *("setup.cfg", "pyproject.toml", "runtests.py", "sitecustomize.py", "usercustomize.py"),
}
_TEST = re.compile(r"(test_.*|.*_tests?|tests)\.py")
_HEADER = re.compile(r'^diff --git ("?)a/(.+)\1 \1b/\2\1$', re.MULTILINE)


def by_file(diff: str) -> list[tuple[str, str]]:
    """Each file's path, and its part of a diff that was made without rename detection."""
    headers = list(_HEADER.finditer(diff))
    ends = [header.start() for header in headers[1:]] + [len(diff)]
    return [(_path(h), diff[h.start() : end]) for h, end in zip(headers, ends, strict=False)]


def _path(header: re.Match[str]) -> str:
    """Git quotes an unusual name, and spells its bytes as C does."""
    if not header[1]:
        return header[2]
    return header[2].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def is_test_path(path: str) -> bool:
    """Whether a file is a test, or decides how tests run."""
    *folders, name = PurePosixPath(path).parts
    # Some projects ship a package for their users' tests, such as django/test.
    in_tests = "tests" in folders or bool(TEST_FOLDERS.intersection(folders[:1]))
    return in_tests or name in TEST_SETTINGS or path == "bin/test" or bool(_TEST.fullmatch(name))


def is_test_file(path: str) -> bool:
    return is_test_path(path) and PurePosixPath(path).name not in TEST_SETTINGS


def with_last_newline(patch: str) -> str:
    """Git refuses a patch without it. Nothing is trimmed, and an empty patch stays empty."""
    return patch if not patch or patch.endswith("\n") else patch + "\n"
