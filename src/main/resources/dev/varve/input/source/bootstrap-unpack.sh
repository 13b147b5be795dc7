#!/bin/sh
# Unpacks the packages on standard input into the root $1, so that its dpkg can run.
set -eu

mkdir "$1/debs"
tar -C "$1/debs" -xf -
# shellcheck disable=SC2016
find "$1/debs" -name '*.deb' -print0 | xargs -0 -n 1 -P "$(nproc)" bash -o pipefail -c \
  'dpkg-deb --fsys-tarfile "$1" | tar -C "$0" --keep-directory-symlink --numeric-owner -xf -' "$1"
