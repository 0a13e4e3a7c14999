"""Early feedback on what a program may not use. The boundary does not depend on it."""

import ast
from collections.abc import Iterator, Sequence

MAX_FINDINGS = 5
NO_TRANSFORM = "The program has no function `transform`. Define `def transform(grid):` at its top."

_NO_IMPORTS = (
    "imports are not allowed. Remove the import and use built-in lists, dicts, sets and "
    "functions: `[row[:] for row in grid]` copies a grid, a dict counts, a list is a queue, and "
    "type hints need no import"
)
_REASONS = {
    "__import__": "`__import__` is not allowed",
    "open": "`open` is not allowed: there are no files",
    "input": "`input` is not allowed: there is nobody to ask",
    **{
        name: f"`{name}` is not allowed: write the code itself"
        for name in ("exec", "eval", "compile")
    },
    **{
        name: f"`{name}` is not allowed: it reaches the interpreter's internals"
        for name in ("globals", "locals", "vars", "breakpoint", "__builtins__", "__loader__")
    },
}
_FRAME_ATTRIBUTES = {
    *("gi_frame", "gi_code", "cr_frame", "cr_code", "ag_frame", "ag_code", "tb_frame"),
    *("f_back", "f_globals", "f_locals", "f_builtins", "f_code"),
}
_ORDINARY_DUNDERS = {
    f"__{name}__"
    for kind in (list, dict, set, int, float)
    for name in (member.strip("_") for member in dir(kind))
    if not name.startswith(("class", "reduce", "getattribute", "subclass", "init_", "getstate"))
} | {"__name__", "__next__", "__call__", "__version__", "__wrapped__"}


def findings(tree: ast.Module, imports: Sequence[str], *, needs_transform: bool) -> str:
    """What to change, by line. Empty if nothing."""
    nodes = list(ast.walk(tree))
    bound = {name for node in nodes if (name := _bound_by(node))}
    found = sorted({finding for node in nodes for finding in _faults(node, bound, imports)})
    lines_of: dict[str, list[str]] = {}
    for line, reason in found[:MAX_FINDINGS]:
        lines_of.setdefault(reason, []).append(str(line))
    said = [f"Line {', '.join(lines)}: {reason}." for reason, lines in lines_of.items()]
    if needs_transform and "transform" not in bound:
        said.append(NO_TRANSFORM)
    return " ".join(said)


def _bound_by(node: ast.AST) -> str | None:
    """A program may well call its own variable `input` or `open`."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
    return None


def _faults(node: ast.AST, bound: set[str], imports: Sequence[str]) -> Iterator[tuple[int, str]]:
    match node:
        case ast.Import() | ast.ImportFrom() if not imports:
            yield node.lineno, _NO_IMPORTS
        case ast.Import() | ast.ImportFrom():
            for name in _packages(node) - {*imports, "__future__"}:
                yield node.lineno, f"`{name:.40}` cannot be imported, only {', '.join(imports)}"
        case ast.Name(id=name) if name in _REASONS and name not in bound:
            yield node.lineno, _REASONS[name]
        case (
            ast.Attribute(attr=name)
            | ast.Call(
                func=ast.Name(id="getattr" | "setattr" | "delattr"),
                args=[_, ast.Constant(value=str(name)), *_],
            )
        ) if _is_internal(name):
            yield node.lineno, f"the internal attribute `{name:.40}` is not allowed"


def _packages(node: ast.Import | ast.ImportFrom) -> set[str]:
    if isinstance(node, ast.Import):
        return {alias.name.partition(".")[0] for alias in node.names}
    return {"." * node.level + (node.module or "").partition(".")[0]}


def _is_internal(name: str) -> bool:
    dunder = name.startswith("__") and name.endswith("__")
    return name in _FRAME_ATTRIBUTES or (dunder and name not in _ORDINARY_DUNDERS)
