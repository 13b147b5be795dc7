#!/bin/sh
# Prints the sources list that mmdebstrap would give a suite. Needs no network and no privilege.
# Arguments: an empty folder, the suite, its components with commas between.
set -eu

mmdebstrap --mode=chrootless --variant=extract --format=directory --architectures=amd64 \
  --skip=update,cleanup,check/chrootless,check/qemu,check/signed-by \
  --components="$3" -- "$2" "$1" >&2
cat "$1/etc/apt/sources.list"
