"""The checkout at /testbed: its one base commit, its commands and its diff.

Diffs come from a second git directory, so nothing done to /testbed/.git changes them.
"""

import contextlib
import re

from echo_core.errors import InputError, Unavailable
from echo_core.patches import REPRODUCTION
from echo_core.workspace import MAX_DIFF_CHARS, Command, Tried
from echo_sandbox.workspace.container import Container

GIT_TIMEOUT_S = 300
CHAR_BYTES = 4
CACHES = "__pycache__/ '*.py[co]' .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .coverage"

_OWN = "/var/lib/echo-workspace"
_GIT = f"""
set -e -o pipefail
export HOME={_OWN} XDG_CONFIG_HOME={_OWN} GIT_CONFIG_NOSYSTEM=1
export GIT_DIR={_OWN}/git GIT_WORK_TREE=/testbed
mark() {{
    echo "* -text -eol -filter -ident -working-tree-encoding $1" > $GIT_DIR/info/attributes
}}
cd /testbed
"""
# The old directory gives only the names of the tracked files: touching its objects would make
# Docker copy each. The low threshold streams the files into one pack, not thousands of objects.
_REPLACE_HISTORY = f"""{_GIT}
mkdir -p $GIT_DIR/info
(unset GIT_WORK_TREE; git init -q --bare --template=)
git config core.bare false
git config user.name base
git config user.email base@example.invalid
(cat .git/info/exclude 2>/dev/null || :; printf '\\n%s' {CACHES}) > $GIT_DIR/info/exclude
mark '!diff'
GIT_DIR=.git git ls-files -sz | git update-index -z --index-info
git -c core.bigFileThreshold=1 -c core.compression=0 add -A
export GIT_AUTHOR_DATE='946684800 +0000' GIT_COMMITTER_DATE='946684800 +0000'
git update-ref HEAD "$(git commit-tree -m Base "$(git write-tree)")"
find .git -mindepth 1 -maxdepth 1 ! -name modules -exec rm -rf {{}} +
cp -r $GIT_DIR/{{HEAD,config,index,info,refs}} .git
mkdir -p .git/objects/info
echo $GIT_DIR/objects > .git/objects/info/alternates
"""
_APPLY = f"{_GIT}\ngit apply --index --whitespace=nowarn -"
_DIFF = f"""{_GIT}
exec 2>/dev/null
mark "$(cat)"
git add -A --ignore-errors || [ $? = 1 ]
if [ -f {REPRODUCTION} ]; then git add -f {REPRODUCTION}; fi
git diff --cached --binary --full-index --no-renames --ignore-submodules HEAD
"""
_KILL_THE_REST = "kill -9 -1 2>/dev/null"
_RUN = f"""
mkdir -p {_OWN} /testbed
cat > {_OWN}/command
if [ -f /opt/miniconda3/bin/activate ]; then source /opt/miniconda3/bin/activate testbed; fi
export LANG=${{LANG:-C.UTF-8}} PAGER=cat PYTHONUNBUFFERED=1
cd /testbed
bash {_OWN}/command < /dev/null
code=$?
{_KILL_THE_REST}
exit $code
"""
_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)


def start(image: str, diff: str, episode: str) -> Container:
    """A new container with the image's files, this diff, and no history."""
    with contextlib.ExitStack() as on_error:
        container = on_error.enter_context(contextlib.closing(Container(image, episode)))
        replace_history(container, image)
        if diff:
            _prepare(container, _APPLY, diff, f"The diff must apply to the files of {image}")
        on_error.pop_all()
    return container


def replace_history(container: Container, image: str) -> None:
    _prepare(container, _REPLACE_HISTORY, "", f"{image} needs a git checkout at /testbed")


def run(container: Container, command: Command) -> Tried:
    """Whatever the command starts ends with it, so that files change only while one runs."""
    code, output = container.bash(
        _RUN,
        command.command.encode(),
        timeout_s=command.timeout_s,
        keep_bytes=CHAR_BYTES * command.max_output_chars,
    )
    if code is None or code > 128:  # a signal may have ended the script before its last lines
        container.bash(_KILL_THE_REST, timeout_s=10, keep_bytes=100)
    return Tried(exit_code=code, output=output.text(command.max_output_chars))


def diff(container: Container) -> str | None:
    """All changes since the base, or None if they are too large or git can no longer tell."""
    as_text = _diff(container, b"!diff")
    if as_text is None:
        return None
    parts = _FILE_START.split(as_text)
    if not all(map(_is_utf8, parts)):
        # JSON cannot carry a Latin-1 line, so such a file goes as a binary patch.
        as_binary = _FILE_START.split(_diff(container, b"-diff") or b"")
        if len(as_binary) != len(parts):
            return None
        parts = [a if _is_utf8(a) else b for a, b in zip(parts, as_binary, strict=True)]
    whole = b"".join(parts).decode()
    return whole if len(whole) <= MAX_DIFF_CHARS else None


def _diff(container: Container, attribute: bytes) -> bytes | None:
    code, output = container.bash(
        _DIFF, attribute, timeout_s=GIT_TIMEOUT_S, keep_bytes=CHAR_BYTES * MAX_DIFF_CHARS
    )
    return output.head if code == 0 and not output.tail else None


def _is_utf8(part: bytes) -> bool:
    return part.decode(errors="replace").encode() == part


def _prepare(container: Container, script: str, stdin: str, need: str) -> None:
    code, output = container.bash(script, stdin.encode(), timeout_s=GIT_TIMEOUT_S, keep_bytes=2000)
    if code is None or not container.is_running():
        raise Unavailable("A container stopped or stalled as it started. Check Docker's load.")
    if code:
        raise InputError(f"{need}: {output.text(500).strip()}")
