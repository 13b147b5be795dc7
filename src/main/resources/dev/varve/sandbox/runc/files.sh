# shellcheck shell=bash
# Lists and packs the files of the root file system that is the working folder. The first argument
# names the function.
set -euo pipefail

record='%y %i %n %m %U %G %s %C@ %T@ %p\0'

# Prints the name of each folder.
folders() {
  [[ $(find / -maxdepth 0 --version) == *GNU* && $(tar --version) == *GNU* ]] || {
    echo "the native runner needs GNU find and GNU tar on the host" >&2
    exit 1
  }
  exec find . -type d -print0
}

# One record for each file that lies directly in one of the folders that standard input names.
scan_folders() {
  # overlayfs lists a whiteout that hides nothing.
  # shellcheck disable=SC2016 # the inner shell expands them
  exec xargs --null --no-run-if-empty \
    bash -c 'exec find "$@" -ignore_readdir_race -mindepth 1 -maxdepth 1 -printf "$0"' "$record"
}

# PATTERN...: one record for each file outside those folders.
scan() {
  local prune=(-false) folder
  for folder; do
    prune+=(-o -path ".$folder")
  done
  exec find . -xdev -mindepth 1 \( "${prune[@]}" \) -prune -o -printf "$record"
}

# LIST: a tar of the files that a list names, in that order. Each record just fills a pipe.
pack() {
  exec tar --create --file=- --format=posix --blocking-factor=128 --numeric-owner \
    --pax-option=delete=atime,delete=ctime --xattrs --xattrs-include='*' \
    --no-recursion --null --no-unquote --files-from="$1"
}

# FOLDER
pack_folder() {
  cd -- "$1"
  exec tar --create --file=- --format=posix --numeric-owner .
}

"$@"
