# shellcheck shell=bash
# Lists and packs the files of the root file system that is the working folder. The first argument
# names the function.
set -euo pipefail

# PATTERN...: one record for each file outside those folders.
scan() {
  [[ $(find / -maxdepth 0 --version) == *GNU* && $(tar --version) == *GNU* ]] || {
    echo "the native runner needs GNU find and GNU tar on the host" >&2
    exit 1
  }
  local prune=(-false) folder
  for folder; do
    prune+=(-o -path ".$folder")
  done
  # overlayfs lists a whiteout that hides nothing.
  exec find . -ignore_readdir_race -xdev -mindepth 1 \( "${prune[@]}" \) -prune -o -printf '%y %i %n %m %U %G %C@ %T@ %P\0'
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
