#!/bin/sh
# Removes the path $2 below /host, provided that /host has the device and inode $1.
set -eu

# An engine resolves a bind in its own mount namespace. Behind a socket that is shared with a
# container or a virtual machine, the same path is another folder, which nobody has looked at.
if [ "$(stat -c %d:%i /host)" != "$1" ]; then
  echo "the engine sees another folder at that path than Varve does" >&2
  exit 1
fi
rm -rf -- "/host/$2"
