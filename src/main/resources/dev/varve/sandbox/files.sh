# shellcheck shell=bash
# Lists and packs the files of the root file system that is the working folder. The first argument
# names the function.
set -euo pipefail

# Succeeds if GNU find and tar are there, so that changes can be found by scanning.
can_scan() {
  [[ $(find / -maxdepth 0 --version 2>/dev/null) == *GNU* && $(tar --version 2>/dev/null) == *GNU* ]]
}

# PATTERN...: one record for each file outside those folders. Exits with 3 if it cannot.
scan() {
  can_scan || exit 3
  local prune=(-false) folder
  for folder; do
    prune+=(-o -path ".$folder")
  done
  exec find . -xdev -mindepth 1 \( "${prune[@]}" \) -prune -o -printf '%y %i %n %m %U %G %C@ %P\0'
}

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

# [LIST]: a tar of the files that a list names, in that order. Each record just fills a pipe.
pack() {
  exec tar --create --file=- --format=posix --blocking-factor=128 --numeric-owner \
    --pax-option=delete=atime,delete=ctime --xattrs --xattrs-include='*' \
    --no-recursion --null --no-unquote --files-from="${1:-/varve/changed}"
}

# FOLDER
pack_folder() {
  cd -- "$1"
  exec tar --create --file=- --format=posix --numeric-owner .
}

"$@"
