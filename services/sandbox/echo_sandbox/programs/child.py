"""One job, inside its own process. It speaks to the service in lines of JSON.

The first line, `rejected` or `ready`, is sent before any foreign code runs. The program can forge
every later one, so the service believes none of them.
"""

import __future__

import ast
import builtins
import io
import json
import os
import sys
import typing
from collections.abc import Callable, Sequence
from functools import partial
from types import CodeType
from typing import Any

from echo_core.grid_faults import fault_in
from echo_sandbox.programs.static_check import NO_TRANSFORM, findings

CHANNEL = 0
FILENAME = "<program>"
MAX_MESSAGE_CHARS = 300
HINTS = ("Any", "Callable", "Dict", "Iterable", "List", "Optional", "Set", "Tuple", "Union")

_OUT_OF_MEMORY = b'{"kind":"memory"}\n'


class _Record(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the result has no {name!r}, only {', '.join(self)}")
        return self[name]


class _Echo:
    def __init__(self) -> None:
        self._calls = 0

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"echo has no {name!r}")
        return self._call(name) if name == "terminal" else partial(self._call, name)

    def _call(self, name: str, /, *args: object, **kwargs: object) -> Any:
        _send(kind="call", call_id=self._calls + 1, name=name, args=args, kwargs=kwargs)
        self._calls += 1
        reply = json.loads(_receive(), object_hook=_Record)
        if reply["error"] is not None:
            raise ValueError(reply["error"])
        return reply["result"]


def warm_up() -> None:
    """Does in the parent what every child would otherwise do for itself."""
    _compiled("def transform(grid): return grid", check=True, imports=(), needs_transform=True)
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = io.TextIOWrapper(
        io.FileIO(1, "w", closefd=False), "utf-8", "backslashreplace", write_through=True
    )
    vars(builtins).update({name: getattr(typing, name) for name in HINTS})
    vars(builtins).update(exit=sys.exit, quit=sys.exit)


def run(seal: Callable[[], None]) -> None:
    job = json.loads(_receive())
    source, inputs = job["code"], job.get("inputs")
    code = _compiled(
        source, check=job["static_check"], imports=job["imports"], needs_transform=bool(inputs)
    )
    if isinstance(code, str):
        _send(kind="rejected", message=code)
        return
    seal()
    _send(kind="ready")
    try:
        error = _transform_all(code, inputs, "numpy" in source) if inputs else _play(code)
        _send(kind="done", error=error)
    except MemoryError:
        os.write(CHANNEL, _OUT_OF_MEMORY)


def _compiled(
    source: str, *, check: bool, imports: Sequence[str], needs_transform: bool
) -> CodeType | str:
    """The code, or why it is rejected."""
    try:
        tree = ast.parse(source.removeprefix("\ufeff"), FILENAME)
        if check and (found := findings(tree, imports, needs_transform=needs_transform)):
            return found
        code: CodeType = compile(tree, FILENAME, "exec", __future__.annotations.compiler_flag)
        return code
    except SyntaxError as error:
        return _worded(error, error.lineno, error.msg)
    except ValueError as error:
        return _worded(error, None, str(error))
    except (RecursionError, MemoryError):
        return "The program is nested too deeply to compile. Split its longest expression."


def _play(code: CodeType) -> str | None:
    try:
        exec(code, {"__name__": "__main__", "echo": _Echo()})
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            return _explained(error)
    return None


def _transform_all(code: CodeType, inputs: list[object], uses_numpy: bool) -> str | None:
    # Not `__main__`: what a program keeps under that name is its own demonstration.
    names: dict[str, Any] = {"__name__": "program"}
    try:
        exec(code, names)
    except BaseException as error:
        return _explained(error)
    if not callable(transform := names.get("transform")):
        return NO_TRANSFORM
    for grid in inputs:
        try:
            output = _plain(transform(grid), depth=2) if uses_numpy else transform(grid)
            if fault := fault_in(output):
                _send(kind="fault", message=f"The returned grid {fault}.")
            else:
                _send(kind="grid", grid=output)
        except BaseException as error:
            _send(kind="fault", message=_explained(error))
    return None


def _plain(value: object, *, depth: int) -> object:
    """numpy's arrays and numbers as Python's. `np.zeros` makes floats unasked, so 1.0 is 1."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if depth and isinstance(value, list | tuple):
        return [_plain(part, depth=depth - 1) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _explained(error: BaseException) -> str:
    """Names the exception and the program's innermost line. Lack of memory is passed on."""
    if isinstance(error, MemoryError):
        raise error
    line, step = None, error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == FILENAME:
            line = step.tb_lineno
        step = step.tb_next
    try:
        detail = str(error)
    except BaseException:
        detail = ""
    return _worded(error, line, detail)


def _worded(error: BaseException, line: int | None, detail: str) -> str:
    place = f" in line {line}" if line else ""
    text = f"{type(error).__name__:.60}{place}: {detail[:MAX_MESSAGE_CHARS]}".removesuffix(": ")
    return text.encode(errors="replace").decode()


def _send(**fields: object) -> None:
    text = json.dumps(fields, separators=(",", ":"), allow_nan=False, default=_listed)
    line = text.encode() + b"\n"
    while line:
        line = line[os.write(CHANNEL, line) :]


def _listed(value: object) -> object:
    if isinstance(value, Sequence):  # such as a deque
        return list(value)
    if not hasattr(value, "tolist"):
        raise TypeError(f"echo takes numbers, text, lists and dicts, not a {type(value).__name__}")
    return value.tolist()


def _receive() -> bytearray:
    line = bytearray()
    while not line.endswith(b"\n"):
        if not (chunk := os.read(CHANNEL, 2**16)):
            os._exit(1)
        line += chunk
    return line
