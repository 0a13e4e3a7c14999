"""Shells and interpreters, and the code that they are given."""

import re
from collections.abc import Iterable
from contextlib import suppress

from echo_firewall.guard.shell import _files as files
from echo_firewall.guard.shell import _losses as losses
from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._options import Options, leading
from echo_firewall.guard.shell._paths import UNKNOWN, shown, within
from echo_firewall.guard.shell._scope import INHERITED, Blocked, Scope, Unclear
from echo_firewall.guard.shell._tools import echo_exam, tool

_INLINE = "Inline code cannot be checked. Write it to a file, then run the file."
_SHELL_OPTIONS = r"[-+][celuxvfno]+|--(login|norc|noprofile|posix)?|[a-z]+"
_AWK_ESCAPE = (
    r"system|ARGV|@|\|\s*&?\s*getline|getline[^;}]*<|\bprintf?\b[^;{}\n]*(>|(?<!\|)\|(?!\|))"
)
# A call whose first argument is a whole literal: what it does, and to what.
_CALL = (
    r"\b(?:(?P<remove>rmtree|rm_rf|rm_r|rmSync|rmdirSync|unlink|unlinkSync|os\.remove)"
    r"|(?P<run>system|popen|execSync|shell_exec|subprocess\.\w+)"
    r"|open|Path|readFile|readFileSync|File\.read|file_get_contents|dotenv_values)"
    r"""[ (]+(?:glob[ (]+)?(?P<q>['"])(?P<text>[^'"\n\\\0]+)(?P=q)\s*(?:[,);]|$)"""
    r"""(?P<writes>\s*['"][wa]|\.write_)?"""
)


def peek(script: str, scope: Scope) -> None:
    """Looks for the worst in shell text that has already earned an ASK."""
    if UNKNOWN in script and scope.fetched:
        raise Blocked("This runs text that is downloaded or decoded. Save it, and read it first.")
    with suppress(Unclear):
        scope.run(script.replace(UNKNOWN, "${_}"))


def inline(texts: Iterable[str], scope: Scope) -> None:
    """Code in another language is not understood, but its plainest calls are."""
    scope.ask(_INLINE)
    for text in texts:
        if text == UNKNOWN:
            peek(text, scope)
        for call in re.finditer(_CALL, text):
            with scope.subshell():
                if call["remove"]:
                    losses.remove(call["text"], scope)
                elif call["run"]:
                    peek(call["text"], scope)
                elif call["writes"]:
                    scope.write(call["text"])
                else:
                    scope.read(call["text"])


def shell(name: str, args: list[str], scope: Scope, piped: list[str]) -> None:
    options, rest = leading(args, ("-o", "+o", "-O", "-eo", "-euo", "-euxo", "-xeuo", "-exo"))
    flags = "".join(option for option in options if re.fullmatch(r"-[a-zA-Z]+", option))
    if not all(re.fullmatch(_SHELL_OPTIONS, option) for option in options):
        scope.ask(f"These options change how `{name}` reads its commands. Leave them out.")
    if "c" in flags and rest:
        _new_shell(rest[0], rest[1:], scope)
    elif rest and "s" not in flags and not _is_input(rest[0]):
        _shell_script(name, rest, scope)
    elif scope.typed is not None and name not in ("source", "."):
        _new_shell(scope.typed, [], scope)
    else:
        scope.ask(f"Cannot tell what `{name}` would read. Give the commands directly.")
        for script in piped:
            with scope.subshell():
                peek(script, scope)


def _is_input(path: str) -> bool:
    return path == "-" or path.startswith("/dev/")


def _new_shell(script: str, arguments: list[str], scope: Scope) -> None:
    with scope.subshell():
        scope.variables = INHERITED | {str(n): {word} for n, word in enumerate(arguments)}
        if len(arguments) == 2:
            scope.variables["@"] = {arguments[1]}
        if UNKNOWN in script:
            scope.ask("Cannot tell all of what this shell would run. Write it out.")
            peek(script, scope)
        else:
            scope.run(script)


def _shell_script(name: str, words: list[str], scope: Scope) -> None:
    path, *args = words
    if is_launcher(path, scope):
        return echo_exam(["guard", *args], scope)
    check_fresh(path, scope)
    if name in ("source", ".") and re.search(r"/bin/activate$|/conda\.sh$|/\.cargo/env$", path):
        return None
    scope.read(path)
    if not all(within(found, scope.root) for found in scope.resolve(path)):
        scope.ask("Shell scripts from outside the project are not checked. Give their commands.")
    scope.work_in(path)
    return tool(path, args, scope)


def is_launcher(path: str, scope: Scope) -> bool:
    """Whether this is the script that starts the guard."""
    launcher = f"{scope.root}/.echo/guard"
    return path.endswith("guard") and scope.resolve(path) == scope.resolve(launcher)


def check_fresh(word: str, scope: Scope) -> None:
    """For a program or shell script that this same command may have made."""
    _refuse_downloaded(word, scope)
    if scope.resolve(word) & scope.written:
        scope.ask(f"{shown(word)} is made and run at once. Check it, then run it separately.")
        script = scope.content(word)
        if not re.match(r"#!(?!.*sh\b)", script):
            with scope.subshell():
                peek(script, scope)


def _refuse_downloaded(word: str, scope: Scope) -> None:
    if scope.resolve(word) & scope.downloaded:
        raise Blocked(f"{shown(word)} is downloaded and run at once. Read it before you run it.")


def interpreter(name: str, args: list[str], scope: Scope, piped: list[str]) -> list[str] | None:
    """Returns the command that `python -m` stands for, where it is a known program."""
    carries_code, valued = tables.INTERPRETERS[name]
    options, rest = leading(args, valued)
    if name == "perl" and files.perl_substitution(args, scope):
        return None
    for index, option in enumerate(options):
        if name == "python" and (module := re.fullmatch(r"-[uBIEsSO]*m(.*)", option)):
            return _module([module[1]] * bool(module[1]) + args[index + 1 :], scope)
        if re.fullmatch(carries_code, option, re.DOTALL):
            inline([option, *rest[:1]], scope)
            for path in rest[1:]:
                scope.read(path)
                if name in ("perl", "ruby") and any(re.match(r"-[a-z0]*i", o) for o in options):
                    scope.write(path)
            return None
    if not rest and (options == ["-V" if name == "python" else "-v"] or "--test" in options):
        return None
    if not rest or _is_input(rest[0]):
        inline(piped, scope)
        return None
    scope.read(rest[0])
    scope.work_in(rest[0])
    _refuse_downloaded(rest[0], scope)
    if rest[1:2] in (["shell"], ["dbshell"]):
        inline([*rest[2:], *piped], scope)
    tool(rest[0], rest[1:], scope)
    return None


def _module(words: list[str], scope: Scope) -> list[str] | None:
    name = words[0] if words else UNKNOWN
    if name in tables.TOOLS or name in tables.SUBCOMMANDS:
        return words
    if name == "json.tool":
        return ["uniq", *(word for word in words[1:] if not word.isdigit())]  # Also IN, then OUT.
    if name in tables.SERVING_MODULES and "--help" not in words:
        raise Blocked("This module can send files or secrets out. Keep the work local.")
    if name in tables.OPEN_MODULES or UNKNOWN in name:
        scope.ask("This module can run inline code or reach outside. Run a script instead.")
    # Any other name may be the project's own package, which is as safe as its scripts.
    tool(name, words[1:], scope)
    return None


def awk(args: list[str], scope: Scope) -> None:
    given = Options(args, "-F -v -f -i -e")
    from_file = given.has("-f -e -E --file --source --exec")
    program = "".join(given.values("-e") if from_file else given.operands[:1])
    bare = re.sub(r'"(?:\\.|[^"\\])*"', '""', program)
    # A quote inside a regular expression could hide code from the line above.
    hidden = "system" in program and re.search(r"system\s*\(", program)
    bare = re.sub(r"\([^()]*\)", "()", bare) if "getline" not in bare else bare
    if "ENVIRON" in program:
        raise Blocked("This may print secrets. Pass the variable that you need with `-v`.")
    unchecked = from_file or given.has("-i -l -o -p -d --include --load") or UNKNOWN in program
    if unchecked or hidden or re.search(_AWK_ESCAPE, bare):
        scope.ask("This awk program may write or run something. Print, and redirect outside.")
        inline([program], scope)
        for sign, text in re.findall(r'(>|<|\|)\s*"([^"]+)"', program):
            if sign == "|" and text in tables.SHELLS:
                raise Blocked("This runs its input as commands. Give the commands directly.")
            (scope.write if sign == ">" else scope.read)(text)
    for path in given.operands[not from_file :]:
        scope.read(path)
        if "inplace" in given.values("-i"):
            scope.write(path)
