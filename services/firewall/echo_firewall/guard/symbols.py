"""The names that a source file defines."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

PYTHON = (".py", ".pyi", ".pyw")
C_LIKE = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".cs")

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`]*`?|"(?:\\.|[^"\\\n])*"?', re.DOTALL)
_DECLARATION = re.compile(
    r"^(?:(?:export|default|declare|async|unsafe|pub(?:\(\w+\))?|public|final|abstract) ){0,4}"
    r"(?:const (?:fn|enum)|function\*?|class|interface|enum|struct|trait|type|fn|fun|const|let|var"
    r"|func(?: \([^)\n]*\))?) +([A-Za-z_$][\w$]*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Symbols:
    names: tuple[str, ...] = ()
    """A class's members are `Class.member`."""
    complete: bool = False
    """Whether a name that is not listed is certainly not defined."""

    def __contains__(self, symbol: str) -> bool:
        return any(name == symbol or name.endswith(f".{symbol}") for name in self.names)


def find_symbols(path: str, content: bytes) -> Symbols:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in C_LIKE:
        code = _NOT_CODE.sub(" ", content.decode("utf-8-sig", errors="replace"))
        return Symbols(tuple(dict.fromkeys(_DECLARATION.findall(code))))
    if suffix not in PYTHON:
        return Symbols()
    try:
        with warnings.catch_warnings(action="ignore"):
            return Symbols(tuple(dict.fromkeys(_defined(ast.parse(content), ""))), complete=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Symbols()


def _defined(scope: ast.AST, prefix: str, *, variables: bool = True) -> Iterator[str]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + node.name
            is_class = isinstance(node, ast.ClassDef)
            yield from _defined(node, f"{prefix}{node.name}.", variables=is_class)
        elif isinstance(node, ast.Name):
            if variables and isinstance(node.ctx, ast.Store):
                yield prefix + node.id
        elif isinstance(node, ast.Tuple | ast.List | ast.Starred) or not isinstance(node, ast.expr):
            yield from _defined(node, prefix, variables=variables)
