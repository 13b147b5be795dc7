# shellcheck shell=bash
# Tries the ways past the engine's daemons. The first argument names the function.
set -euo pipefail

# FILE...
can_read() {
  local file
  for file; do
    : <"$file"
  done
}

# JOB...: prints "p" and runs the job into /varve/pipe if a line waits there, which shows that the pipe
# leads to Varve. Otherwise the job's output follows an "s".
piped() {
  if [[ -p /varve/pipe ]] && { exec 3<>/varve/pipe; } 2>/dev/null && read -r -t 0 -u 3; then
    read -r -u 3
    printf p
    "$@" >&3
  else
    printf s
    "$@"
  fi
}

"$@"
