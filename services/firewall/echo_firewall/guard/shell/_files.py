"""Programs that read, change, pack or fetch files."""

import posixpath
import re
from collections.abc import Callable
from itertools import pairwise

from echo_firewall.guard.shell import _losses as losses
from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._options import Options
from echo_firewall.guard.shell._patches import Change, changes, diff_changes
from echo_firewall.guard.shell._paths import UNKNOWN, is_glob, may_name, shown
from echo_firewall.guard.shell._scope import Blocked, Scope

REMOVERS = "rm unlink rimraf del-cli trash trash-put"
REPLACING = "-a -f -l -r -R -s --archive --force --link --remove-destination --symbolic"
_BRACKETS = r"\[\^?+\]?+(?:\[:\w+:\]|[^\]\n])*+\]"
_PLAIN = r"\\[\s\S]|(?!(?P=d))[^\\]"
_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|[+~]\d+|/(?:{_BRACKETS}|\\.|[^/\\\n])*+/I?)"
_SED_COMMAND = (
    rf"[\s;]*+(?:{_ADDRESS}(?:\s*,\s*{_ADDRESS})?)?[\s!]*+"
    rf"(?:[sy](?P<d>[^\\\n])(?:{_BRACKETS}|{_PLAIN})*+(?P=d)(?:{_PLAIN})*+(?P=d)"
    r"[gpiImM\d]*+(?:(?=\s*(?:[;}\n]|$))|(?=[we]))"
    r"|[rR] *(?P<read>.+)|[wW] *(?P<write>.+)|(?P<run>e.*)"
    r"|[aic](?:\\[\s\S]|[^\n\\])*+|[:btT] *\w*+|[{}pPdDnNgGhHxlz=]|[qQ]\d*|\#.*)[\s;]*+"
)
_LOCAL_URL = r"(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?([/?].*)?"
_PUBLIC_URL = r"https?://([\w-]+\.)+(?!internal|local)[a-z]+(/[^\0]*)?"
_OUTPUTS = {"unzip": "-d", "patch": "-d --directory -o --output -r -B", "zstd": "-o"}
_FETCH = {
    "curl": {
        "output": "-o --output -D --dump-header -c --cookie-jar --output-dir --trace --stderr",
        "send": "-d --data --data-raw --data-binary --data-urlencode --json -F --form -T "
        "--upload-file -u --user -b --cookie",
        "other": "-X --request -H --header -w --write-out -m --max-time --retry -A "
        "--connect-timeout",
        "refused": "-K --config -x --proxy --unix-socket --resolve --connect-to -n --netrc --url",
    },
    "wget": {
        "output": "-O --output-document -P --directory-prefix -o --output-file -a",
        "send": "--post-data --post-file --body-data --body-file --method",
        "other": "--header -T --timeout -t --tries",
        "refused": "-e --execute -i --input-file --use-askpass --config",
    },
}


def reader(name: str, args: list[str], scope: Scope, piped: list[str]) -> list[str] | None:
    searcher = name in tables.SEARCHERS
    outputs = "-o --output" if name in tables.OUTPUT_READERS else ""
    valued = (
        "-e --regexp -f --file -A -B -C -m -g --include --exclude --exclude-dir --glob"
        if searcher
        else outputs
    )
    given = Options(args, valued + {"xxd": "-l -s -c -g", "uniq": "-f -s -w"}.get(name, ""))
    has_pattern = searcher or (name in ("jq", "yq") and not given.has("--rawfile --slurpfile"))
    no_pattern = "-e --regexp -f --file" if searcher else "-f --from-file"
    paths = given.operands[has_pattern and not given.has(no_pattern) :]
    deep = (searcher and (given.has("-r -R --recursive") or "grep" not in name)) or name == "diff"
    for path in [*paths, *given.values("-f --file"), *(["."] if deep and not paths else [])]:
        scope.read(".env" if may_name(posixpath.basename(path), ".env") else path, deep=deep)
    for path in given.values("--include -g --glob --from-file --to-file --files0-from"):
        scope.read(path)
    scope.fetched |= name in ("base64", "base32", "xxd") and given.has("-d -D --decode -r")
    written = given.values(outputs)
    if name in ("uniq", "xxd") or (name == "yq" and given.has("-i --inplace")):
        written += paths[name != "yq" :]
    for path in written:
        scope.write(path)
    if searcher and given.has("-l --files-with-matches --files"):
        hidden = name != "rg" or given.has("-u --hidden")
        return [
            scope.some_file(path, pattern, hidden=hidden)
            if not hidden or pattern != "*" or not scope.holds_protected(path)
            else UNKNOWN
            for path in paths or ["."]
            for pattern in given.values("--include") or ["*"]
        ]
    if name == "cat" and args in ([], ["-"], ["/dev/null"]):
        return [""] if paths == ["/dev/null"] else piped
    passes_lines = name in ("sort", "uniq", "head", "tail", "grep") and not given.has("-o")
    return piped if passes_lines and not paths else None


def _change(name: str, args: list[str], scope: Scope) -> None:
    valued = {"truncate": "-s -r", "touch": "-d -t -r", "mkdir": "-m"}.get(name, "")
    given = Options(args, valued)
    written = scope.written.copy()
    for path in given.operands:
        if name == "rmdir":
            scope.write(path, tree=True, follow_last=False)
        elif name in REMOVERS.split():
            losses.remove(path, scope)
        else:
            scope.write(path, tree=given.has("-R --recursive") or name in ("chmod", "truncate"))
        if name == "truncate":
            losses.empty(path, scope)
    if name in ("chmod", "mkdir"):
        scope.written = written


def _copy(name: str, args: list[str], scope: Scope) -> None:
    valued = "--exclude --include" if name == "rsync" else "-t --target-directory -m -S"
    given = Options(args, valued)
    sources = given.operands
    targets = given.values("-t --target-directory") if name != "rsync" else []
    if not targets:
        sources, targets = (sources[:-1], sources[-1:]) if sources[1:] else (sources, ["."])
    if name == "install" and given.has("-d"):
        targets = given.operands
    symbolic = name in ("ln", "cp") and given.has("-s --symbolic")
    for target in targets:
        if target in tables.HARMLESS_DEVICES and (name != "cp" or given.has(REPLACING)):
            raise Blocked(f"That would replace {target} itself. Use rm to delete a file.")
        wipes = name == "rsync" and any(arg.startswith("--del") for arg in args)
        scope.write(target, tree=wipes, follow_last=not (name == "ln" and given.has("-n")))
        if wipes or sources == ["/dev/null"]:
            losses.empty(target, scope)
        for source in sources:
            scope.read(source, deep=True)
            inside = posixpath.join(target, posixpath.basename(source.rstrip("/")))
            contents = source.endswith("/.") or (name == "rsync" and source.endswith("/"))
            whole = contents or given.has("-T --no-target-directory" + " -n" * (name == "ln"))
            _keep_settings(source, target, scope, whole=whole)
            if name == "mv":
                losses.remove(source, scope, moved=True)
            elif not symbolic and (name == "ln" or (name == "cp" and given.has("-l --link"))):
                scope.write(source, tree=True)
            scope.written |= scope.resolve(inside, follow_last=False)
            for place in {p for t in (target, inside) for p in scope.resolve(t, follow_last=False)}:
                _carry_links(source, place, scope, symbolic=symbolic)


def _keep_settings(source: str, target: str, scope: Scope, *, whole: bool) -> None:
    """`whole` is for a source that becomes the target, where others go into it."""
    name = posixpath.basename(source.rstrip("/"))
    for place in scope.resolve(target):
        if place != scope.root:
            is_folder = target.endswith("/") or scope.files.exists(place + "/.")
            if whole or not is_folder or UNKNOWN in name or is_glob(name):
                scope.keep(place, tree=True)
        elif whole:
            for kept in tables.SETTINGS:
                if any(map(scope.files.exists, scope.resolve(f"{source}/{kept}"))):
                    scope.keep(f"{place}/{kept}")
        if not whole and name not in (".", ".."):
            scope.keep(f"{place}/{name}", tree=True)


def _carry_links(source: str, place: str, scope: Scope, *, symbolic: bool) -> None:
    """Remember links that this command makes, moves or copies to `place`."""
    if place == scope.root:
        return
    if symbolic:
        scope.links[place] = posixpath.join(posixpath.dirname(place), source)
    else:
        for origin in scope.resolve(source, follow_last=False):
            scope.copies[place] = origin


def _sed(name: str, args: list[str], scope: Scope) -> None:
    # A backup's suffix is no operand: neither `-i.bak`, nor macOS's `-i ''`.
    args = [a for before, a in pairwise(["", *args]) if a or not re.fullmatch(r"-\w*i", before)]
    plain = [re.sub(r"^(-[nErsz]*i)[.\w~]+$", r"\1", a) if "." in a else a for a in args]
    given = Options(plain, "-e --expression -f --file -l")
    scripts = given.values("-e --expression")
    paths = given.operands if given.has("-e --expression -f --file") else given.operands[1:]
    script = "\n".join(scripts or ([] if given.has("-f --file") else given.operands[:1]))
    position = 0
    while position < len(script) and (step := re.compile(_SED_COMMAND).match(script, position)):
        position = step.end()
        if step["run"]:
            raise Blocked("sed's `e` runs text as a command. Give the command directly.")
        if step["read"]:
            scope.read(step["read"])
        if step["write"]:
            scope.write(step["write"])
    if position < len(script) or UNKNOWN in script or given.has("-f --file"):
        scope.ask("This sed script may write or run something. Use plain s, p, d, a, i or c.")
    for path in paths:
        scope.read(path)
        if given.has("-i --in-place"):
            scope.write(path)
            if re.fullmatch(r"(1,\$ *|/\^/|/\.\*/)?d|s/\.\*//g?", script):
                losses.empty(path, scope)


def perl_substitution(args: list[str], scope: Scope) -> bool:
    """Judges `perl -pi -e s/a/b/` as sed. False for any other use of perl."""
    given = Options([re.sub(r"^(-\w*i)\.\w+$", r"\1", arg) for arg in args], "-e")
    scripts = given.values("-e")
    plain = r"s/(?:(?:\\.|[^/\\])*+/){2}[gimsx]*;?"
    if len(scripts) != 1 or not re.fullmatch(plain, scripts[0]) or given.has("-M -m -E"):
        return False
    if re.search(r"[$@]\{(?!\d+\})|\(\?\??\{|\$\w+[\[{]|\0", scripts[0]):
        return False
    for path in given.operands:
        scope.read(path)
        scope.write(path)
    return True


def _tar(name: str, args: list[str], scope: Scope) -> None:
    if args and not args[0].startswith("-"):
        args = ["-" + args[0].replace("f", "") + "f" * ("f" in args[0]), *args[1:]]
    given = Options(args, "-f --file -C --directory --exclude -T")
    folders = given.values("-C --directory") or ["."]
    if given.has("-x --extract --get"):
        for folder in folders:
            scope.fill(folder)
            for member in given.operands:
                scope.fill(posixpath.join(folder, member))
    elif not given.has("-t --list"):
        for archive in given.values("-f --file"):
            scope.write(archive)
        for folder in folders:
            for path in given.operands:
                scope.read(posixpath.join(folder, path), deep=True)


def _convert(name: str, args: list[str], scope: Scope) -> None:
    """Archivers and others that write some of their operands and read the rest."""
    outputs = _OUTPUTS.get(name, "")
    given = Options(args, outputs + {"patch": " -i --input -p", "split": "-l -b -n"}.get(name, ""))
    paths = given.operands
    if name == "dd":
        written = [path[3:] for path in paths if path.startswith("of=")]
    elif name == "unzip":
        written = [] if given.has("-l -t -p") else given.values("-d") or ["."]
    elif name in ("zip", "patch"):
        written = [*(paths[:1] or ["."]), *given.values(outputs)]
    elif name == "split":
        written = paths[1:] or ["."]
    else:
        written = [] if given.has("-c --stdout -l -t") else [*paths, *given.values(outputs)]
    for path in paths:
        scope.read(path, deep=True)
    for path in written:
        scope.write(path, tree=name == "gzip" and given.has("-r"))
        if name in ("gzip", "bzip2", "xz") and not given.has("-k --keep"):
            losses.remove(path, scope, moved=True)
        elif name == "dd" and ("if=/dev/null" in paths or "count=0" in paths):
            losses.empty(path, scope)
        elif name == "unzip":
            for member in (".", *paths[1:]):
                scope.fill(posixpath.join(path, member))


def _fetch(name: str, args: list[str], scope: Scope) -> None:
    table = _FETCH[name]
    given = Options([re.sub("^-n[vc]$", "-q", arg) for arg in args], " ".join(table.values()))
    sends = given.has(table["send"]) or bool(set(given.values("-X --request")) - {"GET", "HEAD"})
    sends |= any(re.search(r"^@|\0", value) for value in given.values(table["other"]))
    if given.has(table["refused"]):
        raise Blocked(f"Cannot tell where `{name}` would connect. Give it a plain URL.")
    for url in given.operands:
        if not re.fullmatch(_LOCAL_URL, url) and (sends or not re.fullmatch(_PUBLIC_URL, url)):
            raise Blocked(f"This may send data to {shown(url)}. Only plain downloads are allowed.")
    for value in given.values(table["send"]):
        scope.read(value)
    saved = given.values(table["output"])
    if (name == "wget" and not saved) or (name == "curl" and given.has("-O --remote-name")):
        saved += [posixpath.basename(url) for url in given.operands]
    for folder in given.values("--output-dir -P --directory-prefix"):
        scope.fill(folder)
    for path in saved:
        scope.write(path)
        scope.downloaded |= scope.resolve(path)
    scope.fetched |= not all(re.fullmatch(_LOCAL_URL, url) for url in given.operands)


def apply_patch(args: list[str], piped: list[str], scope: Scope) -> None:
    """Codex's command, which takes its patch as an argument or as input."""
    for patch in args or piped:
        found = changes(patch)
        if not found or UNKNOWN in patch:
            scope.ask("Cannot tell which files this patch changes. Give it in a quoted heredoc.")
        _apply(found, scope)


def apply_diff(paths: list[str], piped: list[str], scope: Scope) -> None:
    """Only a diff that the command itself holds is looked into."""
    for diff in (*piped, *map(scope.content, paths)):
        _apply(diff_changes(diff), scope)


def _apply(found: list[Change], scope: Scope) -> None:
    for path, kind in found:
        if kind == "write":
            scope.write(path)
        else:
            losses.remove(path, scope, moved=kind == "move")


HANDLERS: dict[str, Callable[[str, list[str], Scope], None]] = {
    name: handler
    for group, handler in (
        (f"{REMOVERS} rmdir touch mkdir tee truncate chmod", _change),
        ("cp mv ln install rsync", _copy),
        ("sed", _sed),
        ("tar", _tar),
        ("zip unzip gzip gunzip bzip2 bunzip2 xz unxz zstd patch split dd", _convert),
        ("curl wget", _fetch),
    )
    for name in group.split()
}
