"""Finds and runs a repository's tests, and prints what became of each as one line of JSON.

The fix check sends this file to the instance's container, whose Python may be as old as 3.5.
Each file of tests has its own process, and the one that reports imports none of the repository.
"""

import contextlib
import importlib
import importlib.util
import itertools
import json
import os
import re
import runpy
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Record = Callable[[str, str], object]

TEST_FILE = re.compile(r"((unit)?tests?_.*|.*_tests?|tests)\.py$")
IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
DJANGO_RUNNER = "tests/runtests.py"
TAIL_BYTES = 3000
TEXT_BYTES = 250000


def test_files() -> "Iterator[Path]":
    for folder, folders, names in os.walk("."):
        folders[:] = [name for name in folders if name[0] != "." and name != "build"]
        yield from (Path(folder, name) for name in names if TEST_FILE.match(name))


def module_of(path: Path) -> "list[str]":
    parts = [part for part in (*path.parent.parts, path.stem) if part != "__init__"]
    return parts[1:] if parts[1:] and parts[0] in ("src", "lib") else parts


def imports_of(test: Path, text: str) -> "set[str]":
    """Every dotted name that a file imports, with the packages above it."""
    found = []
    for origin, names in IMPORT.findall(text):
        dots = len(origin) - len(origin.lstrip("."))
        above = (module_of(test)[:-dots] if dots else []) + re.findall(r"\w+", origin)
        found += [above + name.split(".") for name in re.findall(r"[\w.]+", names)]
    return {".".join(parts[: end + 1]) for parts in found for end in range(len(parts))}


def closeness(source: Path, names: "list[str]", test: Path, text: str, imports: "set[str]") -> int:
    """How surely a file tests a module, in which these names were near a change. 0 is not."""
    module = module_of(source) or [source.stem]
    stem = module[-1].strip("_")
    subject = re.sub(r"^(unit)?tests?_+|_tests?$", "", test.stem)
    places = {re.sub(r"_tests?$", "", part) for part in test.parent.parts} | {subject}
    named = subject == stem or stem in places
    imported = ".".join(module) in imports
    uses = sum(bool(re.search(r"\b" + name + r"\b", text)) for name in set(names) if name in text)
    package = ".".join(module[:-1])
    through_package = package in imports and (uses or module[-2] in places)
    if not (named or imported or through_package):
        return 0
    about_a_name = any(name.lower().replace("_", "") == subject.replace("_", "") for name in names)
    near = len(places.intersection(module[1:-1]))
    return 1 + 4 * named + 3 * imported + 4 * about_a_name + 2 * min(uses, 3) + 2 * near


def choose(changed: "dict[str, list[str]]", max_files: int) -> "list[str]":
    """The closest files, taken from each changed module in turn."""
    texts = {test: test.read_bytes().decode(errors="replace") for test in test_files()}
    imports = {test: imports_of(test, text) for test, text in texts.items()}
    rankings = []
    for source, names in sorted(changed.items()):
        scored = [
            (-closeness(Path(source), names, test, text, imports[test]), str(test))
            for test, text in texts.items()
            if re.search(r"def test|Test", text)
        ]
        rankings.append([test for score, test in sorted(scored) if score])
    in_turn = [test for row in itertools.zip_longest(*rankings) for test in row if test]
    return sorted(set(in_turn), key=in_turn.index)[:max_files]


def record_unittest(record: "Record") -> None:
    import unittest  # not before pytest, whose own tests end otherwise if it is loaded already

    def watch(method: str, outcome: str) -> None:
        add = getattr(unittest.TestResult, method)

        def recording(result: "Any", test: "Any", *details: "Any") -> None:
            if type(test).__name__ in ("_FailedTest", "_ErrorHolder"):
                record(test.id(), "unloaded" if outcome == "failed" else outcome)
            elif not details or details[-1] is not None:  # else a part of the test passed
                record("::".join(test.id().rsplit(".", 1)), outcome)
            add(result, test, *details)

        setattr(unittest.TestResult, method, recording)

    watch("addSuccess", "passed")
    for method in ("addSkip", "addExpectedFailure"):
        watch(method, "skipped")
    for method in ("addFailure", "addError", "addSubTest"):
        watch(method, "failed")


def run_django(path: Path, record: "Record") -> None:
    record_unittest(record)
    label = ".".join(path.with_suffix("").parts[1:])
    sys.path[:0] = [str(Path("tests").resolve()), str(Path.cwd())]
    sys.argv = [DJANGO_RUNNER, "--settings=test_sqlite", "--parallel=1", label]
    runpy.run_path(str(Path(DJANGO_RUNNER).resolve()), run_name="__main__")


def run_pytest(path: Path, record: "Record") -> None:
    class Recorder:
        def pytest_runtest_logreport(self, report: "Any") -> None:
            if report.outcome in ("failed", "skipped") or (report.when == "call" and report.passed):
                record(report.nodeid, report.outcome)

    pytest = importlib.import_module("pytest")  # before any file of the agent's can stand in
    sys.path.insert(0, str(Path.cwd()))
    pytest.main([str(path), "-q", "--tb=short", "--maxfail=100000"], plugins=[Recorder()])


def run_plain(path: Path, record: "Record") -> None:
    """Without pytest: unittest's cases, and bare functions such as sympy's."""
    import unittest

    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    sys.path[:0] = [str(root.resolve()), str(Path.cwd())]
    module = importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
    record_unittest(record)
    unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromModule(module))
    for name, test in sorted(vars(module).items()):
        if name.startswith("test") and callable(test) and not getattr(test, "_slow", False):
            try:
                test()
            except Exception as error:
                traceback.print_exc()
                outcome = "skipped" if re.match("Skip|XFail", type(error).__name__) else "failed"
            else:
                outcome = "passed"
            record(str(path) + "::" + name, outcome)


def run_here(path: Path, results: Path) -> None:
    # Each outcome is written at once, so a crash or the time limit loses none.
    with results.open("w", buffering=1) as file:
        if Path(DJANGO_RUNNER).exists() and Path("django").is_dir():
            run = run_django
        else:
            run = run_pytest if importlib.util.find_spec("pytest") else run_plain
        run(path, lambda test, how: file.write(json.dumps([ascii(test)[1:-1], how]) + "\n"))


def run_apart(path: str, timeout_s: float) -> "dict[str, object]":
    started = time.monotonic()
    with tempfile.NamedTemporaryFile("r") as results, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            [sys.executable, __file__, path, results.name],
            stdout=log,
            stderr=log,
            env=dict(os.environ, PYTHONHASHSEED="0", PYTHONIOENCODING="utf-8"),
            start_new_session=True,
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(timeout_s)
        cut = child.returncode is None
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        log.seek(max(0, log.seek(0, os.SEEK_END) - TAIL_BYTES))
        return {
            "cut": cut,
            "outcomes": [json.loads(line) for line in results if line.endswith("\n")],
            "elapsed_s": time.monotonic() - started,
            "tail": log.read().decode(errors="replace") + "\nThe tests' time ran out." * cut,
        }


def report(orders: "dict[str, Any]") -> None:
    limits_s = orders["limits_s"]
    for path in choose(orders["changed"], orders["max_files"]) if orders["changed"] else ():
        limits_s.setdefault(path, orders["timeout_s"])
    shown = [path for path in orders["shown"] if Path(path).is_file()]
    texts = {path: Path(path).read_bytes()[:TEXT_BYTES].decode("latin-1") for path in shown}
    runs = {p: run_apart(p, limits_s[p]) for p in sorted(limits_s) if Path(p).is_file()}
    sys.stdout.write("\n" + json.dumps({"runs": runs, "texts": texts}) + "\n")


if __name__ == "__main__":
    if sys.argv[2:]:
        run_here(Path(sys.argv[1]), Path(sys.argv[2]))
    else:
        report(json.loads(sys.argv[1]))
