"""Git: local work is allowed; losing work, forcing a push and running other programs are not."""

import re

from echo_firewall.guard.shell import _losses as losses
from echo_firewall.guard.shell._files import apply_diff
from echo_firewall.guard.shell._options import Options, leading
from echo_firewall.guard.shell._paths import UNKNOWN, is_glob, shown
from echo_firewall.guard.shell._scope import Blocked, Scope
from echo_firewall.guard.shell._tables import names

_READS = names("""status diff log show blame annotate grep ls-files ls-tree ls-remote rev-parse
    rev-list describe shortlog cat-file merge-base name-rev show-ref show-branch for-each-ref
    diff-tree diff-index diff-files range-diff check-ignore check-attr count-objects whatchanged
    cherry version help fsck verify-commit verify-tag hash-object var merge-tree""")
_SHOWS_CONTENT = names("""diff show grep blame annotate cat-file diff-tree diff-index diff-files
    archive format-patch""")
_REFUSED = names("""filter-branch filter-repo update-ref checkout-index read-tree prune repack
    send-email send-pack http-push daemon instaweb credential credential-store""")
# Each allowed subcommand, with the options and the actions that it may not be given.
_CHANGES = {
    **dict.fromkeys(
        names("""add commit merge cherry-pick revert mv rm restore format-patch clean config
            sparse-checkout symbolic-ref bisect"""),
        ("", ""),
    ),
    **dict.fromkeys(("apply", "am"), ("--unsafe-paths", "")),
    **dict.fromkeys(("fetch", "pull"), ("--upload-pack --force", "")),
    **dict.fromkeys(("clone", "init"), ("--upload-pack -u -c --config --template", "")),
    "archive": ("--remote --exec", ""),
    "branch": ("-D -f --force -M -C", ""),
    "checkout": ("-f --force -B", ""),
    "switch": ("-f --force --discard-changes -C --force-create", ""),
    "gc": ("--prune", ""),
    "lfs": ("", "push prune migrate"),
    "notes": ("", "prune"),
    "push": (
        "-f --force-with-lease --force-if-includes -d --delete --mirror --all --branches --prune "
        "--receive-pack --exec --repo",
        "",
    ),
    "rebase": ("-x --exec --root", ""),
    "reflog": ("", "expire delete drop"),
    "remote": ("", "set-url remove rm"),
    "reset": ("--hard --merge", ""),
    "stash": ("-a --all", "drop clear"),
    "submodule": ("--force -f", "foreach deinit"),
    "tag": ("-d --delete -f --force", ""),
    "worktree": ("-f --force", ""),
}
_DOUBTFUL = r"bisect run|remote (add|rename)|sparse-checkout (?!list|disable).*"
_VALUED = {
    "commit": "-m -F --message --file",
    "tag": "-m -F",
    "stash": "-m --message",
    "grep": "-e",
    "log": "-S -G -L --grep",
    "push": "--push-option",
    "checkout": "-b --orphan",
    "switch": "-c --create --orphan",
    "restore": "-s --source",
}
_SAFE_SETTING = (
    r"(?i)(user\.(name|email)|(color|advice|log|status|grep|pull)\.\w+|safe\.directory"
    r"|core\.(autocrlf|quotepath|filemode|whitespace)|merge\.conflictstyle|rebase\.auto\w+"
    r"|init\.defaultbranch|commit\.gpgsign|diff\.(renames|noprefix|algorithm|context))(=.*)?"
    r"|(core\.(pager|editor)|sequence\.editor|pager\.\w+)=(cat|true|false|:|)"
)
_REVISION = r"-|main|master|[\da-f]{7,40}|(\w+_)?HEAD|.*[~^]\d*|.*@\{.*|origin/.+"
_LOSES_WORK = "This would discard uncommitted work. Name single files, or use `git stash`."


def git(args: list[str], scope: Scope, piped: list[str]) -> list[str] | None:
    options, rest = leading(args, ("-C", "-c"))
    overall = Options(options, "-C -c")
    if overall.has("--git-dir --work-tree --exec-path --config-env") or not all(
        re.fullmatch(_SAFE_SETTING, setting) for setting in overall.values("-c")
    ):
        raise Blocked("This setting can make Git run or reach anything. Run Git without it.")
    if not rest:
        return None
    name, *args = rest
    scope.ran_git = name
    given = Options(args, _VALUED.get(name, "") + " -o --output --output-directory")
    with scope.subshell():
        for folder in overall.values("-C"):
            scope.enter(folder)
        _check_files(name, given, scope)
        if name in _READS:
            return _read(name, args, given, scope)
        if name in _REFUSED:
            raise Blocked(
                f"`git {name}` can lose history or send it out. Leave it to the operator."
            )
        if name not in _CHANGES or re.fullmatch(_DOUBTFUL, " ".join([name, *given.operands[:1]])):
            scope.ask(f"Cannot tell what this {shown('git ' + name)} would do.")
        if name in _CHANGES:
            _change(name, args, given, scope)
        if name in ("apply", "am") and not given.has("--check --stat --cached"):
            apply_diff(given.operands, piped, scope)
    return None


def _check_files(name: str, given: Options, scope: Scope) -> None:
    short = " -o" if name in ("archive", "format-patch") else ""
    for path in given.values(f"--output --output-directory{short}"):
        scope.write(path)
    if name in _SHOWS_CONTENT or (name in _READS and given.has("-p -u --patch")):
        for path in given.operands[name == "grep" and not given.has("-e") :]:
            if not path.startswith((":!", ":^", ":(exclude)")):
                scope.read(path)
    for path in given.values("-F --file -L"):
        scope.read(path)


def _read(name: str, args: list[str], given: Options, scope: Scope) -> list[str] | None:
    if given.has("--upload-pack") or (name == "grep" and given.has("-O --open-files-in-pager")):
        raise Blocked("This option makes Git run another program. Leave it out.")
    if name == "rev-parse" and args == ["--show-toplevel"] and scope.folders == {scope.root}:
        return [scope.root]
    if name in ("rev-parse", "merge-base") and not any(a.startswith("-") for a in args):
        return ["HEAD"]
    lists_files = name == "ls-files" or given.has("--name-only -l")
    if not lists_files or given.has("-o --others"):
        return None
    patterns = given.operands if name == "ls-files" else []
    return [scope.some_file(".", pattern) for pattern in patterns or ["*"]]


def _change(name: str, args: list[str], given: Options, scope: Scope) -> None:
    paths = given.operands
    lists = name in ("branch", "remote", "tag", "reflog") and not paths
    if not lists and paths[:1] != ["list"]:
        scope.work_in(".", changes=name not in ("clone", "config"))
    options, actions = _CHANGES[name]
    if given.has(options) or set(paths[:1]) & names(actions) or "ext::" in "".join(args):
        raise Blocked(f"This `git {name}` can lose work or run programs. Use its plain form.")
    unclear = any(word.startswith(UNKNOWN) for word in paths) or given.has("--pathspec-from-file")
    if unclear and name in ("reset", "checkout", "branch", "restore", "rm", "stash"):
        scope.ask(f"Cannot tell what `git {name}` would be given. Write it out.")
    if name == "clean" and not given.has("-n --dry-run"):
        raise Blocked("`git clean` deletes untracked work. Remove files by name with `rm`.")
    if name == "config":
        _config(given)
    elif name == "push":
        _push(paths, scope)
    elif name == "switch":
        scope.branch = [*given.values("-c --create --orphan"), *paths, UNKNOWN][0]
    elif name == "checkout":
        _discard(name, _checked_out(args, given, scope), given, scope)
    elif name in ("restore", "rm", "mv"):
        _discard(name, paths, given, scope)
    elif name == "stash" and ("--" in args or paths[:1] in ([], ["push"], ["save"])):
        _stash([] if paths[:1] == ["save"] else paths[paths[:1] == ["push"] :], given, scope)
    elif name in ("clone", "init", "worktree", "submodule"):
        for path in paths[name != "init" :] + given.values("--separate-git-dir"):
            scope.work_in(path, changes=name != "worktree")
            if path != "." and scope.holds_protected(path):
                scope.fill(path)
    for path in given.values("--directory"):
        scope.fill(path)


def _config(given: Options) -> None:
    words = given.operands
    reads = given.has("--get --get-all --get-regexp --list -l") or words[:1] == ["get"]
    reads |= len(words) == 1 and not given.has("--unset --unset-all --remove-section")
    local = not given.has("--global --system --file -f")
    if not reads and not (local and words and re.fullmatch(_SAFE_SETTING, words[0])):
        raise Blocked("Git's settings are protected. Ask the operator to change them.")


def _push(words: list[str], scope: Scope) -> None:
    if words and not re.fullmatch(r"\w[\w.-]*", words[0]):
        raise Blocked(f"This may send the project to {shown(words[0])}. Push to a named remote.")
    branches = scope.files.branches()
    for refspec in words[1:] or ["HEAD"]:
        if refspec.startswith(("+", ":")) or is_glob(refspec):
            raise Blocked("This push can overwrite or delete branches. Leave it to the operator.")
        target = re.sub("^(refs/)?heads/", "", refspec.rpartition(":")[2])
        if target in ("HEAD", "@"):
            target = scope.branch or branches.current or UNKNOWN
        if UNKNOWN in target or target == "-":
            raise Blocked("Cannot tell which branch this would push to. Name it.")
        if target in ("main", "master", branches.default):
            raise Blocked(f"This pushes to {shown(target)}. Push a branch of your own.")
        scope.ask(f"This publishes {shown(target)}.")


def _checked_out(args: list[str], given: Options, scope: Scope) -> list[str]:
    """The paths among the operands of `git checkout`. Notes a change of branch."""
    if "--" in args and (paths := args[args.index("--") + 1 :]):
        return paths
    if made := given.values("-b --orphan"):
        scope.branch = made[0]
        return []
    if not given.operands:
        return ["."] if given.has("-p --patch") else []
    first, *paths = given.operands
    if first.startswith(UNKNOWN) and not paths:
        scope.branch = UNKNOWN
        return []
    exists = {scope.files.exists(path) for path in scope.resolve(first, follow_last=False)}
    branch = exists != {False} and first in scope.files.branches().names
    revision = branch or (True not in exists and re.fullmatch(_REVISION, first))
    if not paths and (revision or True not in exists):
        scope.branch = first
    return paths if revision else given.operands


def _discard(name: str, paths: list[str], given: Options, scope: Scope) -> None:
    if name == "restore" and given.has("--staged -S") and not given.has("--worktree -W"):
        return
    for path in paths[:-1] if name == "mv" and paths[-1:] == ["."] else paths:
        if name == "rm" and given.has("--cached"):
            losses.untrack(path, scope)
        elif path.startswith(":") or scope.root in scope.resolve(path):
            raise Blocked(_LOSES_WORK)
        elif name == "mv" and path == paths[-1]:
            scope.write(path, tree=True, follow_last=False)
        elif name in ("rm", "mv"):
            losses.widen(path, scope)
            # Unless it is forced, Git itself refuses to remove a file with edits.
            losses.remove(path, scope, moved=name == "mv" or not given.has("-f --force"))
        elif given.has("--ours --theirs"):
            scope.write(path, tree=True, follow_last=False)
            scope.ask(f"This drops one side of a conflict in {shown(path)}.")
        else:
            losses.restore(path, scope)


def _stash(paths: list[str], given: Options, scope: Scope) -> None:
    for path in paths or [scope.root]:
        if is_glob(path) or path.startswith(":") or scope.holds_protected(path):
            losses.shelve(scope, untracked=given.has("-u --include-untracked"))
        for found in scope.resolve(path) - {scope.root}:
            scope.keep(found, tree=True)
