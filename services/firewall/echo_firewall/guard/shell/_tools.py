"""Build, test and package tools, and programs that act on other systems."""

import posixpath
import re
from itertools import pairwise

from echo_firewall.guard.shell import _losses as losses
from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._options import leading
from echo_firewall.guard.shell._paths import HOME, UNKNOWN, shown
from echo_firewall.guard.shell._scope import Blocked, Scope

_SELECTORS = tables.names("-k -m -t -run --grep --config --profile --configuration --buildtype")
_INPUTS = ("-I", "-L", "-isystem", "--python", "-cp", "-classpath", "-DCMAKE_C", "--env-file")


def tool(name: str, args: list[str], scope: Scope) -> None:
    """A tool may write to any path that it is given, so all of them should be the project's."""
    scope.work_in(".")
    _, rest = leading(args, tables.PACKAGE_VALUE_OPTIONS)
    _refuse_publishing(name, args, rest)
    if name in tables.SUBCOMMANDS and rest:
        script = name in ("yarn", "pnpm") and (":" in rest[0] or rest[0] in tables.TOOLS)
        if rest[0] not in tables.SUBCOMMANDS[name] and not script:
            scope.ask(f"{shown(f'{name} {rest[0]}')} is not known. Ask the operator to allow it.")
    for folder in _cleared(name, args):
        losses.clear(folder, scope)
    rewrites = name in tables.FORMATTERS and not {"--check", "--diff", "check"} & set(args)
    rewrites |= bool({"--write", "--fix", "--in-place"} & set(args))
    for before, arg in pairwise(["", *args]):
        if before in _SELECTORS or before in _INPUTS or arg.startswith(_INPUTS):
            continue
        path = re.sub(r"^(-[\w.-]+=|\w+=|-[a-zA-Z](?=[/.~]))(\w+:(?!//))?", "", arg)
        path = re.sub("^~", HOME, path)
        scope.read(path)
        if path in tables.HARMLESS_DEVICES or "Pattern=" in arg:
            continue
        output = bool({before, arg.partition("=")[0]} & tables.OUTPUT_OPTIONS)
        if UNKNOWN not in path:
            scope.work_in(path, changes=rewrites or output)
        elif before in ("-o", "--output", "--target", "--prefix"):
            scope.write(path)


def _refuse_publishing(name: str, args: list[str], rest: list[str]) -> None:
    goals = [arg for before, arg in pairwise(["", *args]) if before not in _SELECTORS]
    if name in tables.SUBCOMMANDS and rest[:1] not in (["run"], ["workspace"]):
        goals = [] if rest and rest[0] in tables.SUBCOMMANDS[name] else rest[:2]
    for goal in [posixpath.basename(name).partition(".")[0], *goals]:
        system_install = name in ("make", "ninja") and goal in ("install", "uninstall")
        if (re.fullmatch(tables.PUBLISHING, goal) and goal != "Release") or (
            system_install and "=" not in "".join(args)
        ):
            raise Blocked(f"{shown(goal)} may publish, install or wipe. Leave it to the operator.")


def _cleared(name: str, args: list[str]) -> list[str]:
    """The folders that the tool empties."""
    words = [part for arg in args for part in arg.split("=")]
    options = set(tables.CLEARED_BY.get(name, "").split()) | {"--basetemp"}
    environment = name in ("venv", "virtualenv") or (name == "uv" and "venv" in words)
    if any(re.fullmatch(tables.CLEARING, word) or (environment and word == "-c") for word in words):
        if environment:
            return [
                word
                for before, word in pairwise(["", *words])
                if word[:1] != "-" and before not in ("-p", "--python", "--prompt")
            ]
        options |= tables.OUTPUT_FOLDERS
        options |= {"-o"} if name == "uv" else set()
    options |= {"cache_dir"} if "--cache-clear" in words else set()
    folders = [word for before, word in pairwise(words) if before in options]
    if name == "sphinx-build" and words[:2] == ["-M", "clean"]:
        folders += words[3:4]
    # A folder that cannot be told is most often a temporary one.
    return [folder for folder in folders if UNKNOWN not in folder]


def docker(name: str, args: list[str], scope: Scope) -> None:
    _, rest = leading(args, tables.DOCKER_VALUE_OPTIONS)
    if rest and rest[0] in tables.DOCKER_GROUPS:
        _, rest = leading(rest[1:], tables.DOCKER_VALUE_OPTIONS)
    if re.match(tables.DOCKER_REFUSED, " ".join(rest), re.DOTALL):
        raise Blocked(f"This `{name}` deletes, publishes or has privilege. Ask the operator.")
    if not rest or rest[0] not in tables.DOCKER:
        scope.ask(f"This `{name}` does more than inspect and build.")
        for before, arg in pairwise(rest):
            if before in ("-v", "--volume"):
                scope.read(arg.partition(":")[0], deep=True)
    elif rest[0] == "build":
        tool("", rest[1:], scope)


def github(args: list[str], scope: Scope) -> None:
    _, rest = leading(args, ("-R", "--repo"))
    if re.match(tables.GITHUB_REFUSED, " ".join(rest), re.DOTALL):
        raise Blocked("This `gh` merges, deletes, publishes or shows secrets. Ask the operator.")
    sends = any(re.match(r"-[XfF]|--(method|field|raw-field|input)", arg) for arg in rest)
    gets = rest[:1] == ["api"] and not sends and not re.search(r"://|\0", "".join(rest))
    if not gets and not re.fullmatch(tables.GITHUB, " ".join(rest[:2])):
        scope.ask(f"{shown(' '.join(['gh', *rest[:2]]))} may change something on GitHub.")
        for before, arg in pairwise(rest):
            if before in ("-F", "--body-file", "--field", "--input") or arg.startswith("--body-f"):
                scope.read(arg)


def echo_exam(args: list[str], scope: Scope) -> None:
    """What follows `guard check` is only text."""
    if args[:2] not in (["guard", "verify"], ["guard", "check"]):
        scope.ask(f"{shown(' '.join(['echo-exam', *args[:2]]))} is for the operator to run.")
