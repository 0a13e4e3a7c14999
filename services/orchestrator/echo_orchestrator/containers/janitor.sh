# Takes a run's stack down once its standard input closes: when the command ends, or is killed.
# Usage: janitor.sh FOLDER CONTAINER LOG RUN OWNER COMPOSE...
folder=$1 container=$2 log=$3 run=$4 owner=$5
shift 5
read -r _

# Calls in flight get their receipts first.
docker stop -t 600 "$container" >/dev/null 2>&1
"$@" logs --no-color >>"$log" 2>&1
docker rm -f "$container" >/dev/null 2>&1
"$@" down --remove-orphans --timeout 0 >>"$log" 2>&1
status=$?
[ -z "$owner" ] || chown -R "$owner" "$run"
rm -rf "$folder"
exit $status
