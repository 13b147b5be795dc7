#!/bin/bash
# What Varve does inside a step's sandbox. The first argument names the function.
set -euo pipefail
umask 022

# FILE: runs a layer's script. What it leaves running is ended, so that the files hold still.
run() {
  local before=(/proc/[0-9]*) status=0 process
  # shellcheck disable=SC2016 # the inner shell expands it
  bash -euo pipefail -c 'cd /src; source /varve/steps.sh; source "$0"' "$1" 2>&1 || status=$?
  for process in /proc/[0-9]*; do
    [[ " ${before[*]} " == *" $process "* ]] || kill -KILL "${process#/proc/}" 2>/dev/null || true
  done
  return "$status"
}

# NAME: writes the base64 in $SECRET where a step finds it, on a file system in memory.
secret() {
  (umask 077 && base64 -d <<<"$SECRET" >"/run/secrets/$1")
}

# PATTERN...: a tar of what matches, each under its last name.
exports() {
  cd /src
  shopt -s nullglob globstar
  local IFS='' pattern path files=() found
  for pattern; do
    found=''
    for path in $pattern; do
      [[ -e $path ]] || continue
      [[ $path == /* ]] || path=/src/$path
      path=${path%/}
      files+=(--directory="${path%/*}/" "./${path##*/}")
      found=yes
    done
    [[ $found ]] || {
      echo "no file matches the export '$pattern'" >&2
      exit 1
    }
  done
  exec tar --create --file=- --dereference --hard-dereference --no-unquote "${files[@]}"
}

# FILE: prints it if it is there.
show() {
  [[ ! -f $1 ]] || cat -- "$1"
}

# Prints a time later than that of any file written so far, and returns once it has come.
next_second() {
  printf '%s' "$(($(printf '%(%s)T' -1) + 1))"
  sleep 1
}

# FOLDER
is_empty() {
  shopt -s nullglob dotglob
  local files=("$1"/*)
  ((${#files[@]} == 0))
}

# FOLDER
empty() {
  shopt -s nullglob dotglob
  rm -rf -- "${1:?}"/*
}

# FOLDER: makes all that is in it older than any source or layer, or failing that, removes it.
backdate() {
  find "$1" -exec touch -h -t 199901010000 {} + 2>/dev/null || empty "$1"
}

# Each link to a folder, and the real path of that folder, both ended by a NUL.
folder_links() {
  local link
  { find / -xdev -type l -print0 2>/dev/null || true; } | while IFS='' read -r -d '' link; do
    if cd -P -- "$link" 2>/dev/null; then
      printf '%s\0%s\0' "$link" "$PWD"
    fi
  done
}

# [COMMAND...]: a shell in the sources, in which varve_layer runs the layer's script.
shell() {
  cd /src
  # shellcheck disable=SC2317 # the shell that follows calls it
  varve_layer() { /bin/bash /varve/container.sh run /varve/layer.sh; }
  export -f varve_layer
  (($#)) || set -- bash
  exec "$@"
}

"$@"
