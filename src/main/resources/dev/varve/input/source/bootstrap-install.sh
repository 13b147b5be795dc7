#!/bin/sh
# Installs the packages that are unpacked in the root $1, in the order of their names.
set -eu

chroot "$1" sh -c 'dpkg --install --force-depends --force-unsafe-io /debs/*.deb'
rm -r "$1/debs"
