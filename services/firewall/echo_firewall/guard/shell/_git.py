"""Git: local work is allowed; losing work, publishing and running other programs are not."""

import re

from echo_firewall.guard.shell._options import Options, leading
from echo_firewall.guard.shell._paths import UNKNOWN, shown
from echo_firewall.guard.shell._scope import Blocked, Scope
from echo_firewall.guard.shell._tables import names

_READS = names("""status diff log show blame annotate grep ls-files ls-tree ls-remote rev-parse
    rev-list describe shortlog cat-file merge-base name-rev show-ref show-branch for-each-ref
    diff-tree diff-index diff-files range-diff check-ignore check-attr count-objects whatchanged
    cherry version help fsck verify-commit verify-tag hash-object var""")
# Each allowed subcommand, with the options and the actions that it may not be given.
_CHANGES = {
    **dict.fromkeys(
        names("""add commit merge cherry-pick revert mv rm restore format-patch clean config
            sparse-checkout symbolic-ref"""),
        ("", ""),
    ),
    **dict.fromkeys(("apply", "am"), ("--unsafe-paths", "")),
    **dict.fromkeys(("fetch", "pull"), ("--upload-pack --force", "")),
    **dict.fromkeys(("clone", "init"), ("--upload-pack -u -c --config --template", "")),
    "archive": ("--remote --exec", ""),
    "bisect": ("", "run"),
    "branch": ("-D -f --force -M -C", ""),
    "checkout": ("-f --force -B", ""),
    "switch": ("-f --force --discard-changes -C", ""),
    "gc": ("--prune", ""),
    "lfs": ("", "push prune migrate"),
    "notes": ("", "prune"),
    "rebase": ("-x --exec --root", ""),
    "reflog": ("", "expire delete drop"),
    "remote": ("", "add set-url remove rm rename"),
    "reset": ("--hard --merge", ""),
    "stash": ("-a --all", "drop clear"),
    "submodule": ("--force -f", "foreach deinit"),
    "tag": ("-d --delete -f --force", ""),
    "worktree": ("-f --force", ""),
}
_SAFE_SETTING = (
    r"(?i)(user\.(name|email)|color\.\w+|advice\.\w+|core\.(autocrlf|quotepath|filemode)|pull\.\w+"
    r"|init\.defaultbranch|commit\.gpgsign|diff\.(renames|noprefix|algorithm))(=.*)?"
    r"|core\.(pager|editor)=(cat|true|)"
)
_LOSES_WORK = "This would discard uncommitted work. Name single files, or use `git stash`."


def git(args: list[str], scope: Scope) -> list[str] | None:
    options, rest = leading(args, ("-C", "-c"))
    overall = Options(options, "-C -c")
    if overall.has("--git-dir --work-tree --exec-path --config-env") or not all(
        re.fullmatch(_SAFE_SETTING, setting) for setting in overall.values("-c")
    ):
        raise Blocked("This setting can make Git run or reach anything. Run Git without it.")
    if not rest:
        return None
    with scope.subshell():
        for folder in overall.values("-C"):
            scope.enter(folder)
        return _subcommand(rest[0], rest[1:], scope)


def _subcommand(name: str, args: list[str], scope: Scope) -> list[str] | None:
    valued = {"commit": "-m -F --message", "tag": "-m", "stash": "-m", "grep": "-e"}
    given = Options(args, valued.get(name, "") + " -o --output --output-directory")
    for path in given.values("--output --output-directory" + " -o" * (name not in _READS)):
        scope.write(path)
    if name in _READS:
        if given.has("--upload-pack") or (name == "grep" and given.has("-O --open-files-in-pager")):
            raise Blocked("This option makes Git run another program. Leave it out.")
        for path in given.operands[name == "grep" :] if name in ("diff", "show", "grep") else ():
            scope.read(path)
        if name == "rev-parse" and args == ["--show-toplevel"] and scope.folders == {scope.root}:
            return [scope.root]
        if name in ("rev-parse", "merge-base") and not any(a.startswith("-") for a in args):
            return ["HEAD"]
        lists_files = name == "ls-files" or given.has("--name-only -l")
        return ["./found"] if lists_files and not given.has("-o --others") else None
    if name not in _CHANGES:
        raise Blocked(f"{shown('git ' + name)} is not local, safe Git. Leave it to the operator.")
    scope.work_in(".")
    options, actions = _CHANGES[name]
    unclear = (options or actions) and any(word.startswith(UNKNOWN) for word in given.operands)
    if given.has(options) or set(given.operands[:1]) & names(actions) or "ext::" in "".join(args):
        raise Blocked(f"This `git {name}` can lose work or run programs. Use its plain form.")
    if unclear and name in ("reset", "checkout", "branch"):
        raise Blocked(f"Cannot tell what `git {name}` would be given. Write it out.")
    _check_paths(name, given, scope)
    return None


def _check_paths(name: str, given: Options, scope: Scope) -> None:
    paths = given.operands
    if name == "clean" and not given.has("-n --dry-run"):
        raise Blocked("`git clean` deletes untracked work. Remove files by name with `rm`.")
    if name == "config":
        reads = given.has("--get --get-all --get-regexp --list -l") or paths[:1] == ["get"]
        reads |= len(paths) == 1 and not given.has("--unset --unset-all --remove-section")
        local = not given.has("--global --system --file -f")
        if not reads and not (local and paths and re.fullmatch(_SAFE_SETTING, paths[0])):
            raise Blocked("Git's settings are protected. Ask the operator to change them.")
    unstages = (name == "rm" and given.has("--cached")) or (
        name == "restore" and given.has("--staged -S") and not given.has("--worktree -W")
    )
    if name in ("checkout", "restore", "rm", "mv") and not unstages:
        for path in paths[:-1] if name == "mv" and paths[-1:] == ["."] else paths:
            if path.startswith(":") or scope.root in scope.resolve(path):
                raise Blocked(_LOSES_WORK)
            scope.write(path, tree=True, follow_last=False)
    if name in ("clone", "init", "worktree", "submodule"):
        for path in paths[name != "init" :] + given.values("--separate-git-dir"):
            scope.work_in(path)
    for path in given.values("--directory"):
        scope.write(path)
