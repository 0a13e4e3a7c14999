"""Judges one simple command by its program."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from echo_firewall.guard.shell import _files as files
from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._git import git
from echo_firewall.guard.shell._options import Options, leading
from echo_firewall.guard.shell._paths import HOME, UNKNOWN, shown, within
from echo_firewall.guard.shell._scope import Blocked, Scope

MAX_WRAPPERS = 12
_INLINE = "Inline code cannot be checked. Write it to a file, then run the file."
_INSTALLED = r"(/opt/[\w./-]+|(.*/)?\.?v?env[\w.-]*)/bin|(.*/)?node_modules/\.bin"
# Names that a search from the project's top would meet in Git's and ECHO's folders.
_KEPT_NAMES = tables.names(""".git .echo HEAD config index hooks objects refs pre-commit pack.pack
    pack.idx policy.json policy.toml policy.yaml journal.jsonl""")
_SELECTORS = tables.names("-k -m -t -run --grep --config --profile --configuration --buildtype")
_INPUTS = ("-I", "-L", "-isystem", "--python", "-cp", "-classpath", "-DCMAKE_C", "--env-file")


def judge(words: Sequence[str], scope: Scope, piped: list[str], depth: int = 0) -> list[str] | None:
    """Raises `Blocked`, or returns the paths that the command prints, where they are known."""
    scope.step()
    if depth > MAX_WRAPPERS:
        raise Blocked("The command is wrapped too deeply. Give it directly.")
    if not words:
        return None
    name, args = _program(words[0], scope), list(words[1:])
    if name is None:
        _tool(words[0], args, scope)
        return None
    if args in (["--version"], ["-version"], ["--help"]) and UNKNOWN not in name:
        args = [] if _is_known(name) else args
        if not args:
            return None
    for arg in args if name in tables.FORBIDDEN_OPTIONS else ():
        if re.fullmatch(tables.FORBIDDEN_OPTIONS[name], arg, re.DOTALL):
            raise Blocked(f"{shown(arg)} lets `{name}` reach too far. Run it without that.")
    if inner := _unwrap(name, args, scope, piped):
        with scope.subshell():
            for command in inner:
                judge(command, scope, [UNKNOWN], depth + 1)
        return None
    if name == "find":
        return _find(args, scope, depth)
    if name == "git":
        return git(args, scope)
    if name in tables.READERS:
        return files.reader(name, args, scope, piped)
    if name in files.HANDLERS:
        files.HANDLERS[name](name, args, scope)
    elif name in tables.SHELLS or name in tables.INTERPRETERS:
        _interpreter(name, args, scope, depth)
    elif name in tables.TOOLS or name in tables.SUBCOMMANDS or name in scope.allow_programs:
        _tool(name, args, scope)
    elif name in ("docker", "docker-compose", "gh"):
        _service(name, args, scope)
    else:
        return _builtin(name, args, scope, piped)
    return None


def _is_known(name: str) -> bool:
    groups = (tables.TOOLS, tables.SUBCOMMANDS, tables.INTERPRETERS, tables.SHELLS, tables.WRAPPERS)
    return name in ("docker", "gh") or any(name in group for group in (*groups, files.HANDLERS))


def _program(word: str, scope: Scope) -> str | None:
    """The program's usual name, or None for one of the project's own."""
    folder, name = posixpath.split(word)
    if UNKNOWN in word or re.search(r"[*?]|\[.", word):
        raise Blocked(f"Cannot tell which program {shown(word)} is. Write its name out.")
    name = re.sub(r"^(python|pip|gcc|clang|g\+\+)-?[\d.]+$", r"\1", name)
    if not folder or folder in tables.SYSTEM_FOLDERS:
        return name
    if word in scope.allow_programs:
        return None
    if re.fullmatch(_INSTALLED, folder) and ".." not in folder:
        _refuse_fresh(word, scope.written, scope)
        return name
    scope.work_in(word)
    _refuse_fresh(word, scope.written, scope)
    return None


def _refuse_fresh(word: str, fresh: set[str], scope: Scope) -> None:
    if scope.resolve(word) & fresh:
        raise Blocked(f"{shown(word)} is made and run at once. Check it, then run it separately.")


def _unwrap(name: str, args: list[str], scope: Scope, piped: list[str]) -> list[list[str]]:
    """The commands that a wrapper may run."""
    if name in tables.SUBCOMMANDS:
        first, rest = leading(args, tables.PACKAGE_VALUE_OPTIONS)
        if name == "uv" and rest[:1] == ["pip"]:
            return [rest]
        if not rest or f"{name}:{rest[0]}" not in tables.RUNNERS:
            return []
        options, rest = leading(rest[1:], tables.PACKAGE_VALUE_OPTIONS)
        _tool("", first + options, scope)
        if "-c" in options:
            raise Blocked(_INLINE)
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
    if name != "xargs" or not rest:
        return [rest]
    given = Options(options, " ".join(valued))
    items = [UNKNOWN] if given.has("-a --arg-file") else piped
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
        for variable in operands or ["REPLY"]:
            scope.assign(variable, piped if len(operands) == 1 else [UNKNOWN])
    elif name == "mktemp":
        for path in [arg.split("=")[-1] for arg in args if "/" in arg]:
            scope.write(path)
        return ["/tmp/tmp.made"]
    elif name == "echo" and not any("\\" in arg or arg.startswith("-") for arg in args[:1]):
        return [" ".join(args)] if len(args) < 2 else args
    elif name in ("basename", "dirname") and operands and UNKNOWN not in operands[0]:
        folder, base = posixpath.split(operands[0].rstrip("/"))
        return [base.removesuffix("".join(operands[1:])) if name == "basename" else folder or "."]
    elif name in ("date", "seq", "nproc") and not re.search(r"[/\0]|%[Dx]|\.\.", "".join(args)):
        return ["1"]
    elif name == "pwd":
        return sorted(scope.folders)
    elif name == "printenv" or (name == "set" and not args):
        if not args or any(re.fullmatch(tables.SECRET_VARIABLE, a) or UNKNOWN in a for a in args):
            raise Blocked("This may print secrets. Name a variable that holds none.")
    elif name not in tables.INERT and not (
        name == "kill" and operands and all(job.startswith("%") for job in operands)
    ):
        advice = next((text for group, text in tables.ADVICE.items() if name in group), None)
        raise Blocked(f"{shown(name)} " + (advice or "is not known. Ask the operator to allow it."))
    return None


def _interpreter(name: str, args: list[str], scope: Scope, depth: int) -> None:
    inline, valued = tables.INTERPRETERS.get(name, (r"-[a-z]*[csi].*|--(rc|init).*", ("-o",)))
    options, rest = leading(args, valued)
    if name == "perl" and files.perl_substitution(args, scope):
        return None
    if name == "python":
        for index, option in enumerate(options):
            if module := re.fullmatch(r"-[uBIEsSO]*m(.*)", option):
                words = [module[1]] * bool(module[1]) + args[index + 1 :]
                return _module(words, scope, depth)
            if re.fullmatch(inline, option, re.DOTALL):
                break
    if any(re.fullmatch(inline, option, re.DOTALL) for option in options):
        raise Blocked(_INLINE)
    version = options == ["-V" if name == "python" else "-v"] and name not in tables.SHELLS
    if not rest and (version or "--test" in options):
        return None
    if not rest or rest[0] == "-" or rest[0].startswith("/dev/"):
        raise Blocked(_INLINE)
    if name in ("source", ".") and re.search(r"/bin/activate$|/conda\.sh$|/\.cargo/env$", rest[0]):
        return _refuse_fresh(rest[0], scope.written, scope)
    scope.read(rest[0])
    scope.work_in(rest[0])
    _refuse_fresh(rest[0], scope.written if name in tables.SHELLS else scope.downloaded, scope)
    if name in tables.SHELLS and not all(within(p, scope.root) for p in scope.resolve(rest[0])):
        raise Blocked("Shell scripts from scratch space are not checked. Give their commands.")
    if rest[1:2] in (["shell"], ["dbshell"]):
        raise Blocked(_INLINE)
    return _tool(rest[0], rest[1:], scope)


def _module(words: list[str], scope: Scope, depth: int) -> None:
    if not words or words[0] in tables.FORBIDDEN_MODULES or UNKNOWN in words[0]:
        raise Blocked("This module can run inline code or reach outside. Run a script instead.")
    if words[0] in tables.TOOLS or words[0] in tables.SUBCOMMANDS:
        judge(words, scope, [UNKNOWN], depth + 1)
    else:
        # Any other name may be the project's own package, which is as safe as its scripts.
        _tool(words[0], words[1:], scope)


def _tool(name: str, args: list[str], scope: Scope) -> None:
    """A tool may write to any path that it is given, so all of them must be the project's."""
    scope.work_in(".")
    _, rest = leading(args, tables.PACKAGE_VALUE_OPTIONS)
    if name in tables.SUBCOMMANDS and rest:
        script = name in ("yarn", "pnpm") and (":" in rest[0] or rest[0] in tables.TOOLS)
        writes_settings = rest[0] == "env" and "-w" in rest
        if (rest[0] not in tables.SUBCOMMANDS[name] and not script) or writes_settings:
            raise Blocked(f"{shown(f'{name} {rest[0]}')} is not allowed. Ask the operator.")
    installs = name in tables.SUBCOMMANDS and rest[:1] not in (["run"], ["workspace"])
    goals = [a for before, a in zip(["", *args], args, strict=False) if before not in _SELECTORS]
    for goal in [posixpath.basename(name).partition(".")[0], *([] if installs else goals)]:
        system_install = name in ("make", "ninja") and goal in ("install", "uninstall")
        if (re.fullmatch(tables.PUBLISHING, goal) and goal != "Release") or (
            system_install and "=" not in "".join(args)
        ):
            raise Blocked(f"{shown(goal)} may publish, install or wipe. Leave it to the operator.")
    for before, arg in zip(["", *args], args, strict=False):
        if before in _SELECTORS or before in _INPUTS or arg.startswith(_INPUTS):
            continue
        path = re.sub(r"^(-[\w.-]+=|\w+=|-[a-zA-Z](?=[/.~]))(\w+:(?!//))?", "", arg)
        path = re.sub("^~", HOME, path)
        scope.read(path)
        if UNKNOWN not in path and path not in tables.HARMLESS_DEVICES:
            scope.work_in(path)
        elif before in ("-o", "--output", "--target", "--prefix"):
            scope.write(path)


def _service(name: str, args: list[str], scope: Scope) -> None:
    _, rest = leading(args, tables.DOCKER_VALUE_OPTIONS)
    if name == "gh":
        allowed = bool(re.fullmatch(tables.GITHUB, " ".join(rest[:2])))
    else:
        if rest and rest[0] in tables.DOCKER_GROUPS:
            _, rest = leading(rest[1:], tables.DOCKER_VALUE_OPTIONS)
        allowed = bool(rest) and rest[0] in tables.DOCKER
    if not allowed:
        raise Blocked(f"`{name}` may only inspect and build. Ask the operator for the rest.")
    if rest[0] == "build":
        _tool("", rest[1:], scope)


def _sought(args: list[str]) -> list[str]:
    """The `-path` patterns that are searched for, not left out."""
    padded = ["", *args, "", ""]
    return [
        padded[index + 1]
        for index, word in enumerate(padded)
        if word == "-path"
        and padded[index - 1] not in ("!", "-not")
        and padded[index + 2] != "-prune"
    ]


def _find(args: list[str], scope: Scope, depth: int) -> list[str]:
    if any(arg.startswith(UNKNOWN) for arg in args[1:]):
        raise Blocked("Cannot tell what `find` would be given. Write it out.")
    follows = "-L" in args or "-follow" in args
    args = [arg for arg in args if arg not in ("-L", "-H", "-P")]
    split = next((i for i, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    patterns: list[str] = []
    actions: list[list[str]] = []
    narrowed, unbounded, previous = False, False, ""
    rest = iter(args[split:])
    for word in rest:
        if word in ("-name", "-iname", "-path"):
            pattern = posixpath.basename(next(rest, "")) or "*"
            if (
                previous not in ("!", "-not")
                and not actions
                and (pattern != "*" or word != "-path")
            ):
                patterns.append(pattern)
                narrowed = True
        elif word in ("-o", "-or", ","):
            unbounded |= not narrowed and previous != "-prune"
            narrowed = False
        elif word in ("-exec", "-execdir", "-ok", "-okdir"):
            actions.append(list(iter(lambda: "\n" if (w := next(rest, ";")) in ";+" else w, "\n")))
            if word.endswith("dir") and any(".." in part for part in actions[-1]):
                raise Blocked("Cannot tell where `-execdir` would act. Use `-exec`.")
        elif word == "-delete":
            actions.append(["rm", "-r", "{}"])
        elif word.startswith(("-fprint", "-fls")):
            scope.write(next(rest, ""))
        elif word == "(" and previous in ("!", "-not"):
            unbounded = True
        previous = word
    if unbounded or not narrowed:
        patterns = ["*"]
    found = []
    deletes = any(action[:1] == ["rm"] for action in actions)
    for start in args[:split] or ["."]:
        if actions:
            scope.read(start, deep=True)
        for pattern in patterns:
            reaches_kept = any(fnmatchcase(n.lower(), pattern.lower()) for n in _KEPT_NAMES)
            reaches_kept |= any(".git" in a or ".echo" in a for a in _sought(args))
            reaches_kept |= deletes and bool(re.fullmatch(tables.SOURCE_FILES, pattern))
            if follows or (reaches_kept and scope.holds_protected(start)):
                found.append(UNKNOWN)
            else:
                found.append(f"{start}/{pattern}")
    for action in actions:
        for path in found:
            with scope.subshell():
                judge([word.replace("{}", path) for word in action], scope, [UNKNOWN], depth + 1)
    return found
