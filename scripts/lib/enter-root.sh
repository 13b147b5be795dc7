#!/usr/bin/env bash
# enter-root.sh ROOT [SHARED...] -- COMMAND... runs COMMAND with ROOT as its /, and SHARED in place.
# Call it in a new mount namespace. A chroot would not do: runc's own pivot_root fails inside one.
set -euo pipefail
root=$1 shared=()
shift
while [[ $1 != -- ]]; do
  shared+=("$1")
  shift
done
shift

mount --bind "$root" "$root"
for folder in /proc /sys /dev "${shared[@]}"; do
  mkdir -p "$root$folder"
  mount --rbind "$folder" "$root$folder"
done
cp --remove-destination /etc/resolv.conf /etc/hosts "$root/etc/"
mkdir -p "$root/.host"
cd "$root"
pivot_root . .host
hash -r
umount --lazy /.host
cd /
exec "$@"
