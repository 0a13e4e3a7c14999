"""Judges one simple command by its program."""

import posixpath
import re
from collections.abc import Sequence
from itertools import takewhile

from echo_firewall.guard.shell import _code as code
from echo_firewall.guard.shell import _files as files
from echo_firewall.guard.shell import _losses as losses
from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._find import find
from echo_firewall.guard.shell._git import git
from echo_firewall.guard.shell._options import Options, leading
from echo_firewall.guard.shell._paths import HOME, UNKNOWN, shown
from echo_firewall.guard.shell._scope import Blocked, Scope
from echo_firewall.guard.shell._tools import docker, echo_exam, github, tool

MAX_WRAPPERS = 12
_INSTALLED = r"(/opt/[\w./-]+|(.*/)?\.?v?env[\w.-]*)/bin|(.*/)?node_modules/\.bin"
_WRAPPED = tables.names("rm mv dd find git sudo sh bash zsh")
"""Programs that are looked for among the arguments of an unknown one."""


def judge(words: Sequence[str], scope: Scope, piped: list[str], depth: int = 0) -> list[str] | None:
    """Raises `Blocked`, or returns the texts that the command may print, where they are known."""
    scope.step()
    if depth > MAX_WRAPPERS:
        raise Blocked("The command is wrapped too deeply. Give it directly.")
    if not words:
        return None
    word, *args = words
    if UNKNOWN in word or re.search(r"[*?]|\[.", word):
        scope.ask(f"Cannot tell which program {shown(word)} is. Write its name out.")
        _may_be_rm(args, scope)
        _unknown(word, args, scope, depth)
    elif code.is_launcher(word, scope):
        echo_exam(["guard", *args], scope)
    elif (name := _program(word, scope)) is None:
        if scope.resolve(word) & scope.written:
            _may_be_rm(args, scope)
        tool(word, args, scope)
    elif not (args in (["--version"], ["-version"], ["--help"]) and _is_known(name)):
        _refuse_arguments(name, args, scope)
        if not (inner := _unwrap(name, args, scope, piped)):
            return _by_name(name, args, scope, piped, depth)
        with scope.subshell():
            for command in inner:
                judge(command, scope, [UNKNOWN] if name == "xargs" else piped, depth + 1)
    return None


def _may_be_rm(args: list[str], scope: Scope) -> None:
    if any(re.fullmatch("-[rRf]{2}", arg) for arg in args):
        files.HANDLERS["rm"]("rm", args, scope)


def _refuse_arguments(name: str, args: list[str], scope: Scope) -> None:
    for arg in args if name in tables.FORBIDDEN_OPTIONS else ():
        if re.fullmatch(tables.FORBIDDEN_OPTIONS[name], arg, re.DOTALL):
            raise Blocked(f"{shown(arg)} lets `{name}` reach too far. Run it without that.")
    if name in tables.DESTRUCTIVE and name not in scope.allow_programs:
        given = " ".join([*args, *filter(None, [scope.typed])])
        if re.match(tables.DESTRUCTIVE[name], given):
            raise Blocked(f"This `{name}` can destroy or expose things. Leave it to the operator.")


def _by_name(
    name: str, args: list[str], scope: Scope, piped: list[str], depth: int
) -> list[str] | None:
    if name == "find":
        return find(args, scope, lambda action: judge(action, scope, [UNKNOWN], depth + 1))
    if name == "git":
        return git(args, scope, piped)
    if name in tables.READERS:
        return files.reader(name, args, scope, piped)
    if name in files.HANDLERS:
        files.HANDLERS[name](name, args, scope)
        _use_input(name, args, scope, piped)
    elif name in ("apply_patch", "applypatch"):
        files.apply_patch(args, piped, scope)
    elif name in ("awk", "gawk", "mawk"):
        code.awk(args, scope)
    elif name in tables.SHELLS:
        code.shell(name, args, scope, piped)
    elif name in tables.INTERPRETERS:
        judge(code.interpreter(name, args, scope, piped) or [], scope, piped, depth + 1)
    elif name == "echo-exam":
        echo_exam(args, scope)
    elif name in tables.TOOLS or name in tables.SUBCOMMANDS or name in scope.allow_programs:
        if set(args) & tables.CONSOLES.get(name, frozenset()):
            code.inline(args, scope)
        tool(name, args, scope)
    elif name in ("docker", "docker-compose", "podman"):
        docker(name, args, scope)
    elif name == "gh":
        github(args, scope)
    elif name in tables.INERT or name in ("cd", "pushd", "popd", "read", "mktemp", "printenv"):
        return _builtin(name, args, scope, piped)
    elif name != "kill" or not all(job.startswith("%") for job in Options(args).operands or [""]):
        _unknown(name, args, scope, depth)
    return None


def _use_input(name: str, args: list[str], scope: Scope, piped: list[str]) -> None:
    given = Options(args, "-i --input")
    if name == "patch" and not given.has("--dry-run"):
        files.apply_diff(given.values("-i --input"), [] if given.operands else piped, scope)
    elif name == "tee" and piped == [""] and not given.has("-a --append"):
        for path in given.operands:
            losses.empty(path, scope)


def _is_known(name: str) -> bool:
    groups = (tables.TOOLS, tables.SUBCOMMANDS, tables.INTERPRETERS, tables.SHELLS, tables.WRAPPERS)
    others = (files.HANDLERS, tables.DESTRUCTIVE, ("docker", "gh", "echo-exam"))
    return any(name in group for group in (*groups, *others))


def _program(word: str, scope: Scope) -> str | None:
    """The program's usual name, or None for one of the project's own."""
    folder, name = posixpath.split(word)
    name = re.sub(r"^(python|pip|gcc|clang|g\+\+)-?[\d.]+$", r"\1", name)
    if not folder or folder in tables.SYSTEM_FOLDERS:
        return name
    if word in scope.allow_programs:
        return None
    code.check_fresh(word, scope)
    if re.fullmatch(_INSTALLED, folder) and ".." not in folder:
        return name
    scope.work_in(word)
    return None if all(map(scope.is_ours, scope.resolve(word))) else name


def _unwrap(name: str, args: list[str], scope: Scope, piped: list[str]) -> list[list[str]]:
    """The commands that a wrapper may run."""
    if name in tables.SUBCOMMANDS:
        first, rest = leading(args, tables.PACKAGE_VALUE_OPTIONS)
        if name == "uv" and rest[:1] == ["pip"]:
            return [rest]
        if name == "uv" and rest[:2] == ["tool", "run"]:
            return [["uvx", *rest[2:]]]
        if not rest or f"{name}:{rest[0]}" not in tables.RUNNERS:
            return []
        options, rest = leading(rest[1:], tables.PACKAGE_VALUE_OPTIONS)
        tool("", first + options, scope)
        if "-c" in options:
            scope.ask("Cannot tell how this command would be run. Give it directly.")
            return [["sh", "-c", *rest]]
        if "-m" in options:
            return [["python", "-m", *rest]]
        return [["python", *rest] if rest and rest[0].endswith(".py") else rest]
    if name not in tables.WRAPPERS:
        return []
    valued, skipped = tables.WRAPPERS[name]
    options, rest = leading(args, valued)
    rest = rest[skipped:]
    if name == "command" and options in (["-v"], ["-V"]):
        return [[]]
    while name in ("env", "cross-env", "time") and rest and "=" in rest[0]:
        variable, _, value = rest.pop(0).partition("=")
        with scope.subshell():
            scope.assign(variable, [value])
    if name == "env" and not rest:
        raise Blocked("This prints every variable, secrets too. Use `printenv NAME`.")
    if name in ("command", "time") and rest[:1] in (["cd"], ["pushd"], ["read"], ["popd"]):
        raise Blocked(f"Use {shown(rest[0])} without `{name}`.")
    if name in ("npx", "bunx", "uvx") and rest:
        rest[0] = re.sub(r"(?<=\w)@[\w.]+$", "", rest[0])
    if name != "xargs":
        return [rest]
    given, rest = Options(options, " ".join(valued)), rest or ["echo"]
    for path in given.values("-a --arg-file"):
        scope.read(path)
    items = (
        [UNKNOWN] if given.has("-a --arg-file") else [w for p in piped for w in p.split() or [p]]
    )
    if marks := given.values("-I") or ["{}"] * given.has("-i --replace"):
        return [[word.replace(marks[0], item) for word in rest] for item in items]
    return [[*rest, item] for item in items]


def _builtin(name: str, args: list[str], scope: Scope, piped: list[str]) -> list[str] | None:
    operands = Options(args, "-p -d" if name in ("read", "mktemp") and args[1:] else "").operands
    if name in ("cd", "pushd", "popd"):
        folder = operands[0] if operands else HOME
        if name == "popd" or folder == "-":
            scope.folders = set(scope.visited[-1:]) or {"/" + UNKNOWN}
        else:
            scope.enter(folder)
    elif name == "read":
        lines = [line for text in piped for line in text.splitlines() or [text]]
        for variable in operands or ["REPLY"]:
            scope.assign(variable, lines if len(operands) == 1 else [UNKNOWN])
    elif name == "mktemp":
        for path in [arg.split("=")[-1] for arg in args if "/" in arg]:
            scope.write(path)
        return ["/tmp/tmp.made"]
    elif name in (":", "true"):
        return [""]
    elif name in ("echo", "printf"):
        return _printed(name, args)
    elif name in ("shift", "set") and (args or name == "shift"):
        scope.variables = {k: v for k, v in scope.variables.items() if not re.match(r"[\d@]", k)}
    elif name in ("basename", "dirname") and operands and UNKNOWN not in operands[0]:
        folder, base = posixpath.split(operands[0].rstrip("/"))
        return [base.removesuffix("".join(operands[1:])) if name == "basename" else folder or "."]
    elif name in ("date", "seq", "nproc") and not re.search(r"[/\0]|%[Dx]|\.\.", "".join(args)):
        return ["1"]
    elif name == "pwd":
        return sorted(scope.folders)
    elif name in ("printenv", "set") and (
        not args or any(re.fullmatch(tables.SECRET_VARIABLE, a) or UNKNOWN in a for a in args)
    ):
        raise Blocked("This may print secrets. Name a variable that holds none.")
    return None


def _printed(name: str, args: list[str]) -> list[str] | None:
    options = list(takewhile(lambda arg: re.fullmatch("-[neE]+", arg), args))
    text = " ".join(args[len(options) :])
    if name == "printf" and args[:1] in (["%s\\n"], ["%s"]) and len(args) == 2:
        return args[1:]
    if name == "printf" and ("%" in text or len(args) != 1 or text.startswith("-")):
        return None
    if name == "printf" or "e" in "".join(options):
        text = text.replace("\\n", "\n")
    return None if "\\" in text else [text]


def _unknown(name: str, args: list[str], scope: Scope, depth: int) -> None:
    """It may read what it is given, or be a wrapper such as `strace` or `watch`."""
    family = name.partition(".")[0]
    for group, advice in tables.ADVICE.items():
        if family in group:
            raise Blocked(f"{shown(name)} {advice}")
    scope.ask(f"Cannot tell what {shown(name)} would do. The operator can allow it.")
    for path in args:
        scope.read(path)
    if name in ("eval", "watch", "trap", "alias", "parallel"):
        script = " ".join(leading(args, ("-n", "-j"))[1])
        code.peek(script.partition("=")[2] if name == "alias" else script, scope)
    elif starts := [n for n, arg in enumerate(args) if arg in _WRAPPED]:
        with scope.subshell():
            judge(args[starts[0] :], scope, [UNKNOWN], depth + 1)
