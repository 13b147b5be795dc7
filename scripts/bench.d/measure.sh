# shellcheck shell=bash disable=SC2154 # scripts/bench sets work, shared, logs, round and part
# Fresh machines, and measurements of commands on them.

clear_runner() {
  stop_engine "$work/engine"
  umount --recursive --quiet "$work/buildah/root/overlay" 2>/dev/null || true
  # Side by side, since a disk that discards freed blocks takes a millisecond for each file.
  find "$work"/{engine,buildah,chroot,store} -xdev -type f -print0 2>/dev/null | xargs -0 -P 16 -n 200 rm -f || true
  rm -rf --one-file-system "$work"/{engine,store,buildah,chroot}
}

# An empty engine, an empty store, and no archive of Varve's classes. The registry stays.
fresh_runner() {
  clear_runner
  rm -rf "$work/varve-jvm"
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

record() { printf '%s\t%s\t%s\n' "$1" "$2" "$3" >>"$logs/$part.tsv"; }

used_bytes() { df --block-size=1 --output=used "$work" | tail -n 1; }

# Hundredths of a second that all cores together have spent working.
busy_ticks() { awk '$1 == "cpu" { print $2 + $3 + $4 + $7 + $8 }' /proc/stat; }

# CASE TOOL COMMAND...: runs a command, with its output in a log whose lines say when they came.
quietly() {
  local log=$logs/$round-$1-$2.log start=$EPOCHREALTIME line
  shift 2
  "$@" 2>&1 | while IFS= read -r line; do
    printf '%7d ms  %s\n' $(((${EPOCHREALTIME/[.,]/} - ${start/[.,]/}) / 1000)) "$line"
  done >"$log" || die "$* failed: $(tail -n 30 "$log")"
}

# CASE TOOL COMMAND...: records its seconds, the whole machine's core-seconds, and its megabytes
# in memory. What earlier commands wrote is flushed first.
timed() {
  local name=$1 tool=$2 seconds kilobytes ticks
  shift 2
  sync
  ticks=$(busy_ticks)
  quietly "$name" "$tool" /usr/bin/time --format '%e %M' --output "$shared/time" "$@"
  record "$name-cpu" "$tool" $((($(busy_ticks) - ticks) / 100))
  read -r seconds kilobytes <"$shared/time"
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
