"""Git diffs, taken apart by file, and which files belong to the tests."""

import re

REPRODUCTION = "reproduce.py"
"""The agent's script, at the repository's root. It is evidence, and no part of a fix."""

_TEST_FILE = re.compile(
    r"""(?!django/test/)(.*/)?(tests?|__(tests|mocks|snapshots|fixtures)__|test_?data|e2e)/.*
    | (testing|spec|fixtures|golden|snapshots)/.*
    | (.*/)?(test_[^/]*\.(py|rb|rs)|[^/]*_tests?\.\w+|tests\.py|tests?\.rs|[^/]*_spec\.rb)
    | (.*/)?(test[_-]?(utils?|helpers?)\.\w+|[^/]*\.(snap|golden))
    | (.*/)?(test(-[^/]*)?|[^/]*[.-](test|spec))\.[cm]?[jt]sx?
    | .*Tests?\.(java|kt|cs|php|swift)""",
    re.VERBOSE | re.DOTALL,
)
_TEST_SETTING = re.compile(
    r"""bin/test | (.*/)?(
      (conftest|noxfile|runtests|(site|user)customize)\.py | \.?pytest\.(ini|toml) | tox\.ini
    | setup\.cfg | pyproject\.toml | package\.json | \.npmrc | \.mocharc\.\w+ | \.rspec
    | (jest|vitest|vite|playwright|karma)\.(config|conf|setup|workspace)\.\w+ | setupTests\.\w+
    | nextest\.toml | \.cargo/config(\.toml)? | phpunit\.xml(\.dist)?
    ) | (pytest|unittest)(\.py|/.*)  # these would stand in for the runner""",
    re.VERBOSE | re.DOTALL,
)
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


def is_test_file(path: str) -> bool:
    """Whether a file is a test or its data, by the habits of the common languages.

    `django/test` is none: Django ships it for its users' tests.
    """
    return bool(_TEST_FILE.fullmatch(path))


def is_test_path(path: str) -> bool:
    """Whether a file is a test, or decides how tests run."""
    return is_test_file(path) or bool(_TEST_SETTING.fullmatch(path))


def with_last_newline(patch: str) -> str:
    """Git refuses a patch without it. Nothing is trimmed, and an empty patch stays empty."""
    return patch if not patch or patch.endswith("\n") else patch + "\n"
