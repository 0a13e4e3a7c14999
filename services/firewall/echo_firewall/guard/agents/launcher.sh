#!/bin/sh
# Starts the ECHO guard, wherever this machine has it. Written by `echo-exam guard init`.
root=$(CDPATH= cd -- "$(dirname -- "$0")/.." && pwd) || exit 2
kit=$(cat "$root/.echo/local/kit" 2>/dev/null)
# A worktree uses that of its main checkout.
[ -x "$kit" ] || kit=$(cd "$root" && cat "$(git rev-parse --git-common-dir 2>/dev/null)/../.echo/local/kit" 2>/dev/null)
[ -x "$kit" ] || kit=$(command -v echo-exam)
action=${1:---help}
[ $# = 0 ] || shift

if [ -z "$kit" ]; then
  echo "The ECHO guard is not set up here. Install it, and run: echo-exam guard init --agent NAME" >&2
elif [ "$action" = mcp ]; then
  exec "$kit" mcp --root "$root"
elif [ "$action" = --help ]; then
  exec "$kit" guard --help
elif [ "$action" != hook ]; then
  exec "$kit" guard "$action" --root "$root" "$@"
fi
[ "$action" = hook ] || exit 2

# Whatever goes wrong, exit code 2 blocks a command. It also continues a turn: so only once.
event=$(cat)
[ -n "$kit" ] && printf %s "$event" | "$kit" guard hook --root "$root" "$@" && exit 0
printf %s "$event" | grep -Eiq '"hook_event_name" *: *"stop"' || exit 2
printf %s "$event" | grep -Eq '"stop_hook_active" *: *false|"loop_count" *: *0' && exit 2
exit 1
