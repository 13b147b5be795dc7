#!/bin/sh
# Reads a tar of packages, and writes a tar of the system that they make.
# Arguments: an empty folder, the suite, the script that unpacks, the script that installs.
set -eu

folder=$1
# The hooks do the installing. Left to the host's apt, its order would vary with apt's version,
# and that order shows in dpkg's database.
set -- --variant=custom --format=tar --architectures=amd64 \
  --skip=update,cleanup/apt,check/signed-by,output/dev \
  --setup-hook="$3" --customize-hook="$4" -- "$2" -

if [ "$(id -u)" -ne 0 ]; then
  # This works in /tmp, since the namespace's root is seldom let into the user's home.
  cd /
  exec mmdebstrap --mode=unshare "$@"
fi

export TMPDIR="$folder"
if unshare --mount true 2>/dev/null; then
  # Mounts in a namespace of their own end with their processes, however those end.
  # shellcheck disable=SC2016
  exec unshare --mount sh -c \
    'mount -t tmpfs -o mode=755 varve "$TMPDIR" || true; exec mmdebstrap --mode=root "$@"' sh "$@"
fi
exec mmdebstrap --mode=root --skip=chroot/mount "$@"
