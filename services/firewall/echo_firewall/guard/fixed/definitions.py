"""Where tests stand in a file's text, whatever its language."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

_START = re.compile(
    r"""^(?P<indent>[ \t]*)(?:
      (?:await\ )?[xf]?(?:it|test)(?:\.\w+)*[ (]\s*(?P<quote>["'`])(?P<title>.+?)(?P=quote)
    | (?:\w+\ )*?(?:def|fn|func|fun|void)\ (?P<name>\w+)
    )(?P<body>.*(?:\n(?:(?P=indent)(?:[ \t]|[)}\]]).*|[ \t\r]*$))*)""",
    re.MULTILINE | re.VERBOSE,
)
_RUST_TESTS = re.compile(
    r"""^(?P<indent>[ \t]*)(?:\#\[.*\n(?P=indent)){0,9}?
    \#\[(?:cfg\((?!.*not\(test\))(?:.*[(, ])?test[,)]|(?:\w+::)*test\b)[^\]\n]*\]
    (?:\s*\#\[.*\]$){0,9}\s*
    (?P<head>[^\n{;=]*)(?:[^\n{]*;|.*\}|(?s:.*?)\n(?P=indent)\})[ \t\r]*(?:\n|\Z)""",
    re.MULTILINE | re.VERBOSE,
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


def holders(texts: Mapping[str, str], tests: Collection[str]) -> Iterator[str]:
    """The files that define one of these tests, though they have no test's name."""
    places: dict[str, set[str]] = {}
    for test in tests:
        places.setdefault(own_name(test), set()).update(re.split(r"\W", test)[:-1])
    for path, text in texts.items():
        file = PurePosixPath(path)
        titled = re.fullmatch(r"\.[cm]?[jt]sx?", file.suffix)  # its tests may name no file
        defined = {name for name, _ in _definitions(text)} & places.keys()
        holds = any(titled or file.stem in places[name] for name in defined)
        if file.suffix != ".rs" and (holds or places.keys() & {path, file.name}):
            yield path


def rust_tests(text: str) -> dict[str, list[str]]:
    """The items of a Rust file that only its tests compile, by their first lines."""
    items: dict[str, list[str]] = {}
    for item in _RUST_TESTS.finditer(text):
        items.setdefault(item["indent"] + item["head"], []).append(item[0])
    return items


def with_rust_tests(text: str, other: str) -> str:
    """A Rust file with the tests of another version in the places of its own."""
    items = rust_tests(other)

    def counterpart(own: re.Match[str]) -> str:
        return (items.get(own["indent"] + own["head"]) or [""]).pop(0)

    text = _RUST_TESTS.sub(counterpart, text)
    return "\n".join((text, *(item for left in items.values() for item in left)))


def rewritten_examples(path: str, before: str, after: str, tests: Collection[str]) -> set[str]:
    """The tests that are a source file's doc examples, if one of those is no longer as it was."""
    if set(_EXAMPLE.findall(before)) <= set(_EXAMPLE.findall(after)):
        return set()
    file = PurePosixPath(path)
    if file.suffix == ".rs":
        return {test for test in tests if path.endswith(test.partition(" - ")[0])}
    module = file.parent.name if file.stem == "__init__" else file.stem
    return {test for test in tests if module in own_name(test).split(".")}
