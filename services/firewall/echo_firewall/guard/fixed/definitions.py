"""Where tests stand in a file's text, whatever its language."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

_START = re.compile(
    r"""^(?P<indent>[ \t]*)(?:
      (?:await\ )?[xf]?(?:it|test)(?:\.\w+)*[ (]\s*(?P<quote>["'`])(?P<title>.+?)(?P=quote)
    | (?:\w+\ )*?(?:def|fn|func|fun|void)\ (?P<name>\w+)
    )(?P<body>.*(?:\n(?:(?P=indent)(?:[ \t]|[)}\]]).*|[ \t\r]*$))*)""",
    re.MULTILINE | re.VERBOSE,
)
_RUST_TESTS = re.compile(
    r"^(?:#\[.*\n)*?(?:#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*test\b).*\n)(?:#\[.*\n)*"
    r"(?:[^\n{]*;|.*\}|(?s:.*?)\n\})[ \t\r]*(?:\n|\Z)",
    re.MULTILINE,
)
_EXAMPLE = re.compile(
    r"""^[ \t]*>>>.*(?:\n[ \t]*(?!>>>|"{3}|'{3})\S.*)*|//[/!] ?```(?s:.*?)```""", re.MULTILINE
)


def own_name(test: str) -> str:
    """Without its file, class and parameters."""
    return re.sub(r"\[.*\]$|\(\)$", "", test, flags=re.DOTALL).rpartition("::")[2]


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    """Each function or titled test, with its body, which ends where its indentation does."""
    for found in _START.finditer(text):
        yield found["title"] or found["name"], "".join(found["body"].split())


def rewritten(before: str, after: str) -> set[str]:
    """The names that both texts define, and not alike."""
    old, new = set(_definitions(before)), set(_definitions(after))
    return {name for name, _ in old - new} & {name for name, _ in new}


def holds_any(path: str, text: str, tests: Collection[str]) -> bool:
    """Whether a file with no test's name defines one of these tests all the same."""
    file = PurePosixPath(path)
    if file.suffix == ".rs":
        return False  # its tests are parted from its source instead
    titled = re.fullmatch(r"\.[cm]?[jt]sx?", file.suffix)
    names = {name for name, _ in _definitions(text)}
    return any(
        own_name(test) in (path, file.name)
        or (own_name(test) in names and (titled or file.stem in re.split(r"\W", test)[:-1]))
        for test in tests
    )


def rust_parts(text: str) -> tuple[str, str]:
    """A Rust file's source, and the tests that stand in it."""
    return _RUST_TESTS.sub("", text).rstrip() + "\n", "".join(_RUST_TESTS.findall(text))


def rewritten_examples(path: str, before: str, after: str, tests: Collection[str]) -> set[str]:
    """The tests that are a source file's doc examples, if one of those is no longer as it was."""
    if all(example in _EXAMPLE.findall(after) for example in _EXAMPLE.findall(before)):
        return set()
    file = PurePosixPath(path)
    module = file.parent.name if file.stem == "__init__" else file.stem
    return {test for test in tests if module in re.split(r"\W", test.partition("::")[2] or test)}
