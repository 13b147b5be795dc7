#!/bin/bash
# What Varve does inside a step's sandbox. The first argument names the function.
set -euo pipefail
umask 022

# TARGET COMMAND...: for scripts and shells. Runs a command on another of the step's simulated GPUs.
varve_on_gpu() (
  if [[ " $VARVE_SIMULATED_GPUS " != *" $1 "* ]]; then
    echo "varve: $1 is not among this layer's simulated GPUs, which are: $VARVE_SIMULATED_GPUS" >&2
    exit 1
  fi
  # shellcheck source=/dev/null
  source "/varve/test/gpus/$1.sh"
  "${@:2}"
)
[[ -z ${VARVE_SIMULATED_GPUS-} ]] || export -f varve_on_gpu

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

# PATTERN...: copies each match, under its last name, into a numbered folder in /varve/exports.
exports() {
  cd /src
  shopt -s nullglob globstar
  local IFS='' pattern path count=0 before
  for pattern; do
    before=$count
    for path in $pattern; do
      [[ -e $path ]] || continue
      mkdir -p "/varve/exports/$((++count))"
      cp -RLp -- "${path%/}" "/varve/exports/$count/"
    done
    ((count > before)) || {
      echo "no file matches the export '$pattern'" >&2
      exit 1
    }
  done
}

# FILE: prints it if it is there, and removes it.
take() {
  show "$1"
  rm -f -- "$1"
}

# FOLDER: prints the path of all that is in it but Varve's note, each ended by a NUL.
list() {
  shopt -s nullglob dotglob globstar
  local path
  for path in "$1"/**; do
    [[ $path == */.varve-sources ]] || printf '%s\0' "$path"
  done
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

# FOLDER...
empty() {
  shopt -s nullglob dotglob
  local folder
  for folder; do
    rm -rf -- "${folder:?}"/*
  done
}

# FOLDER MARK: leaves in a tool's cache only what the tool cannot mistake. pip and uv know what they built by
# its address alone. A step with secrets gives a MARK, which stays if it is killed before the folder is searched.
keep_downloads() {
  shopt -s nullglob dotglob
  local path
  [[ ! -e $1/.varve-secrets ]] || empty "$1"
  for path in "$1"/*; do
    [[ $1 != */.cache || $path =~ /(ccache|huggingface|pip|sccache|uv|yarn)$ ]] || rm -rf -- "$path"
  done
  case $1 in
    */.cache) rm -rf -- "$1"/pip/wheels "$1"/uv/{built-wheels,sdists}-v* ;;
    */pip | */uv) rm -rf -- "$1"/wheels "$1"/{built-wheels,sdists}-v* ;;
  esac
  [[ -z $2 ]] || : >"$1/.varve-secrets"
}

# Every link, each ended by a NUL. The shell alone takes several times as long as find.
links() {
  if type -P find >/dev/null; then
    find / -xdev -type l -print0 2>/dev/null || true
    return
  fi
  shopt -s nullglob dotglob globstar
  local top path
  for top in /*; do
    if [[ -L $top ]]; then
      printf '%s\0' "$top"
    elif [[ ! $top =~ ^/(dev|proc|sys)$ ]]; then
      for path in "$top"/**; do
        [[ ! -L $path ]] || printf '%s\0' "$path"
      done
    fi
  done
}

# Each link to a folder, and the real path of that folder, both ended by a NUL.
folder_links() {
  local link
  links | while IFS='' read -r -d '' link; do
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
