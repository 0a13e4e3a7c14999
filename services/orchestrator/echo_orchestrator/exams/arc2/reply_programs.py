"""The program in a reply: `transform`, and the statements that it needs. Nothing is ever run."""

import ast
import builtins
import re
import symtable
import textwrap
import typing
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from echo_core.sandbox import CODE_BYTES
from echo_orchestrator.inputs.fences import split_fences

ENTRY = "transform"
MAX_BLOCK_CHARS = 4 * CODE_BYTES
"""A longer block is not parsed. It is far past what the sandbox takes."""

_BUILTINS = frozenset(dir(builtins))
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_DEFINES_ENTRY = re.compile(rf"^([ \t]*+)(?:def +{ENTRY} *\(|{ENTRY} *= *[A-Za-z_])", re.MULTILINE)
_INLINE = re.compile(rf"`(def {ENTRY}\([^`\n]*+)`")
_BINDS = re.compile(r"(?:def|class) +(\w++)|(\w++) *=(?!=)")
_CONTINUES = re.compile(r"$|[\s#)\]}]|(?:else|elif|except|finally)\b.*:")
_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, *_IMPORTS)
_IN_PLACE = re.compile(r"heap\w+|fill_diagonal|put(?:mask)?|place|copyto|shuffle|at")
"""The modules' functions that change their first argument."""


@dataclass(frozen=True)
class _Statement:
    """At the top level of a block, with the comments and blank lines above it."""

    text: str
    node: ast.stmt | None
    """None if it is broken, or no Python at all."""
    binds: frozenset[str]
    uses: frozenset[str]
    changes: frozenset[str] = frozenset()
    """As `table[0] = 1` changes `table`. For a function: when it is called."""
    mutates: bool = False
    """It changes something in place, be that a global or an argument."""


def read_program(reply: str) -> str | None:
    """The last `transform` and all that it needs, even if its syntax is broken."""
    parts = split_fences(reply)
    inline = [code for text in parts for code in _INLINE.findall(text) if "return" in code]
    with warnings.catch_warnings(action="ignore"):
        for blocks, fenced in ((parts[1::2], True), (parts, False), (inline, False)):
            if any(map(_DEFINES_ENTRY.search, blocks)) and (program := _program(blocks, fenced)):
                return program.strip("\n")
    return None


def _program(texts: Sequence[str], fenced: bool) -> str | None:
    texts = [_dedented(text) for text in texts]
    blocks = [_statements(text) for text in texts]
    entries = [(at, one) for at, block in enumerate(blocks) for one in block if ENTRY in one.binds]
    if not entries:
        return None
    main, entry = max(reversed(entries), key=lambda found: not _is_outline(found[1]))
    if fenced and (entry.node is None or any(map(_is_torn_off, blocks[main]))):
        return texts[main]
    needed = _needed(blocks, main)

    def turn(place: tuple[int, int]) -> tuple[int, tuple[int, int]]:
        at, index = place
        early = at < main or isinstance(blocks[at][index].node, _DEFINITIONS)
        return (1 if at == main else 0 if early else 2), place

    return "\n".join(blocks[at][index].text for at, index in sorted(needed, key=turn))


def _dedented(text: str) -> str:
    text = textwrap.dedent(text)
    margin = min((found[1] for found in _DEFINES_ENTRY.finditer(text)), key=len, default="")
    if not margin or _parsed(text):
        return text
    return "\n".join(line.removeprefix(margin) for line in text.split("\n"))


def _is_outline(entry: _Statement) -> bool:
    """A signature that the reply quotes, with `...`, `pass` or nothing for a body."""
    if isinstance(entry.node, ast.FunctionDef):
        return all(
            isinstance(one, ast.Pass)
            or (isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant))
            for one in entry.node.body
        )
    return bool(re.fullmatch(r"def \w+\([^()\n]*\):?", entry.text.strip()))


def _is_torn_off(statement: _Statement) -> bool:
    """The end of a function, parted from it by a wrong indent."""
    return not (statement.node or statement.binds) and "return" in statement.uses


def _needed(blocks: list[list[_Statement]], main: int) -> set[tuple[int, int]]:
    """The places of `transform` and of all that sets up a name which it comes to use."""
    setters: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    homes: dict[str, int] = {}
    calls: dict[str, list[str]] = defaultdict(list)  # `fill()` stands for every call of `fill`
    # A call such as `np.save(...)` sets up nothing, so using `np` is no reason to keep it.
    modules = {n for b in blocks for one in b if isinstance(one.node, _IMPORTS) for n in one.binds}
    for at, block in enumerate(blocks):
        mutators = {
            one.node.name: one
            for one in block
            if one.mutates and isinstance(one.node, ast.FunctionDef)
        }
        for called, function in mutators.items():
            homes[f"{called}()"] = at
            for name in function.changes - modules:
                calls[name].append(f"{called}()")
        for index, one in _without_demonstrations(block):
            changes = frozenset() if isinstance(one.node, _DEFINITIONS) else one.changes - modules
            match one.node:
                case ast.Expr(ast.Call(ast.Name(called))) if called in mutators:
                    changes |= {f"{called}()"} | (one.uses - {called})
            for name in one.binds | changes:
                setters[name][at].append(index)
            for name in one.binds:
                if at == main or (name not in _BUILTINS and (at < main or name not in homes)):
                    homes[name] = at
    needed: set[tuple[int, int]] = set()
    names = [ENTRY, "*"]
    while names:
        name = names.pop()
        if (home := homes.pop(name, None)) is not None:
            names.extend(calls[name])
            for index in setters[name][home]:
                if (home, index) not in needed:
                    needed.add((home, index))
                    names.extend(blocks[home][index].uses)
    return needed


def _without_demonstrations(block: list[_Statement]) -> Iterator[tuple[int, _Statement]]:
    """A demonstration calls `transform`, or uses what another one made."""
    shown = {ENTRY, "__name__", "input"}
    for index, one in enumerate(block):
        sets_up = ENTRY in one.binds or isinstance(one.node, _DEFINITIONS)
        if one.node and not sets_up and one.uses & shown:
            shown |= one.binds
        else:
            shown -= one.binds - {ENTRY}
            yield index, one


def _parsed(text: str) -> ast.Module | None:
    try:
        return ast.parse(text) if len(text) <= MAX_BLOCK_CHARS else None
    except _UNPARSABLE:
        return None


def _statements(text: str) -> list[_Statement]:
    if tree := _parsed(text):
        return list(_sound(text, tree))
    found: list[_Statement] = []
    for chunk in _chunks(text):
        tree = _parsed(chunk)
        found.extend(_sound(chunk, tree) if tree else [_broken(chunk)])
    return found


def _chunks(text: str) -> list[str]:
    """Code among prose or printed output, cut where a line starts at the margin."""
    chunks: list[list[str]] = [[]]
    in_string = decorated = False
    for line in text.split("\n"):
        if not (in_string or decorated or _CONTINUES.match(line)):
            chunks.append([])
        chunks[-1].append(line)
        decorated = line.startswith("@")
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
    return ["\n".join(lines) for lines in chunks]


def _broken(text: str) -> _Statement:
    head = _BINDS.match(text.lstrip())
    binds = {head[1] or head[2]} if head else set()
    if _DEFINES_ENTRY.search(text):
        binds.add(ENTRY)
    return _Statement(text, None, frozenset(binds), frozenset(re.findall(r"\w+", text)))


def _sound(text: str, tree: ast.Module) -> Iterator[_Statement]:
    quoted = _hints_quoted(text, tree)
    if quoted != text and (again := _parsed(quoted)):
        text, tree = quoted, again
    lines = text.split("\n")
    done = 0
    for node, following in zip(tree.body, [*tree.body[1:], None], strict=False):
        end = node.end_lineno or node.lineno
        if following is None or following.lineno > end:  # `a = 1; b = 2` stays together
            yield _analysed("\n".join(lines[done:end]), node)
            done = end


def _hints_quoted(text: str, tree: ast.Module) -> str:
    """With `List[int]` as `'List[int]'`, so that no import is needed for a type hint alone."""
    data = text.encode()
    starts = [0, 0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]
    spans = sorted(
        (
            starts[hint.lineno] + hint.col_offset,
            starts[hint.end_lineno or 0] + (hint.end_col_offset or 0),
        )
        for node in ast.walk(tree)
        if (hint := getattr(node, "annotation", None) or getattr(node, "returns", None))
        and any(isinstance(one, ast.Name) and one.id not in _BUILTINS for one in ast.walk(hint))
    )
    pieces = []
    done = 0
    for start, end in spans:
        pieces += [data[done:start].decode(), repr(data[start:end].decode())]
        done = end
    return "".join([*pieces, data[done:].decode()])


def _analysed(text: str, node: ast.stmt) -> _Statement:
    if isinstance(node, ast.Return):
        return _broken(text)
    try:
        top = symtable.symtable(text, "<reply>", "exec")
    except _UNPARSABLE:
        return _broken(text)
    binds = {one.get_name() for one in top.get_symbols() if one.is_assigned() or one.is_imported()}
    uses = {one.get_name() for one in top.get_symbols() if one.is_referenced()}
    changes = set(_changed(node))
    scopes = top.get_children()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        if isinstance(scope, symtable.Function):
            uses.update(scope.get_globals())
        else:
            uses.update(scope.get_identifiers())
    match node:
        case ast.ImportFrom("typing", [ast.alias("*")]):
            binds.update(typing.__all__)
        case ast.ImportFrom(names=[ast.alias("*")]):
            binds.add("*")
    return _Statement(
        text, node, frozenset(binds), frozenset(uses), frozenset(changes & uses), bool(changes)
    )


def _changed(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Global(names):
                yield from names
            case (
                ast.Subscript(target, ctx=ast.Store() | ast.Del())
                | ast.Attribute(target, ctx=ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(target)))
            ):
                yield from _root(target)
            case ast.Call(ast.Attribute(attr=name) | ast.Name(name), [first, *_]):
                yield from _root(first) if _IN_PLACE.fullmatch(name) else ()


def _root(target: ast.expr) -> Iterator[str]:
    while isinstance(target, ast.Subscript | ast.Attribute | ast.Call):
        target = target.func if isinstance(target, ast.Call) else target.value
    if isinstance(target, ast.Name):
        yield target.id
