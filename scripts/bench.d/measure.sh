# shellcheck shell=bash disable=SC2154 # scripts/bench sets work, shared, logs and round
# Fresh machines, and measurements of commands on them.

# An empty engine and an empty store. The registry stays.
fresh_runner() {
  stop_engine "$work/engine"
  as_root rm -rf --one-file-system "$work/engine" "$work/store"
  use_engine "$("$checkout/scripts/docker28" start "$work/engine" 2>>"$logs/engine.log")"
  # shellcheck disable=SC2034 # for the report
  engine_version="Docker $(docker version --format '{{.Server.Version}}')"
  sync
}

# A registry that holds only the base.
fresh_registry() {
  stop_registry
  rm -rf "$shared/registry"
  start_registry "$shared/registry"
  skopeo copy --quiet --dest-tls-verify=false "oci:$shared/base:latest" "docker://$registry/base"
}

record() { printf '%s\t%s\t%s\n' "$1" "$2" "$3" >>"$logs/results.tsv"; }

used_bytes() { df --block-size=1 --output=used "$work" | tail -n 1; }

# CASE TOOL COMMAND...: runs a command, with its output in a log whose lines say when they came.
quietly() {
  local log=$logs/$round-$1-$2.log start=$EPOCHREALTIME line
  shift 2
  "$@" 2>&1 | while IFS= read -r line; do
    printf '%7d ms  %s\n' $(((${EPOCHREALTIME/[.,]/} - ${start/[.,]/}) / 1000)) "$line"
  done >"$log" || die "$* failed: $(tail -n 30 "$log")"
}

# CASE TOOL COMMAND...: records the seconds that it takes, and the megabytes it holds in memory.
timed() {
  local name=$1 tool=$2 seconds kilobytes
  shift 2
  quietly "$name" "$tool" /usr/bin/time --format '%e %M' --output "$work/time" "$@"
  read -r seconds kilobytes <"$work/time"
  record "$name" "$tool" "$seconds"
  record "$name-memory" "$tool" $((kilobytes * 1024 / 1000000))
  say "$name, $tool: $seconds s"
}

# CASE TOOL COMMAND...: as timed, and records the most megabytes that it added to the disk.
timed_with_disk() {
  local before watcher
  before=$(used_bytes)
  while [[ -d $work ]] && sleep 0.5; do used_bytes; done >"$shared/disk" &
  watcher=$!
  timed "$@"
  kill "$watcher"
  used_bytes >>"$shared/disk"
  record "$1-disk" "$2" $((($(sort -n "$shared/disk" | tail -n 1) - before) / 1000000))
}

median() {
  awk -F '\t' -v name="$1" -v tool="$2" '$1 == name && $2 == tool { print $3 }' "$logs/results.tsv" |
    sort -n | awk '{ all[NR] = $1 } END { print (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2 }'
}

# TITLE UNIT GOAL FIRST SECOND: a row with both values and their ratio.
row() {
  awk -v title="$1" -v unit="$2" -v goal="$3" -v first="$4" -v second="$5" 'BEGIN {
    ratio = first / second
    printf "| %s | %g %s | %g %s | %.2f | %s%s |\n", title, first, unit, second, unit, ratio, goal,
      ratio <= goal ? "" : ", missed"
  }'
}
