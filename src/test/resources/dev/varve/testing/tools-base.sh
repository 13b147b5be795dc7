# shellcheck shell=bash
# TAR ENTERPRISE_BASE TEST_BASE CONDA: the enterprise base with make, an old Python and the newest pip.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xf "$3" -C "$work" ./usr/bin/make
mkdir -p "$work/opt/"{old,new}
tar -cC "$4/old-python" --exclude='*.a' --exclude='lib/*san.so*' --exclude='lib/libicu*' --exclude='lib/t[ck]*' \
  --exclude=lib/terminfo --exclude='lib/libstdc++*' bin/python{,3,3.9} lib | tar -xC "$work/opt/old"
cp -a "$4"/new-pip/lib/python3.13/site-packages/pip* "$work/opt/new"
cp "$2" "$1"
tar -rf "$1" -C "$work" --owner=0 --group=0 --numeric-owner --hard-dereference ./usr/bin/make ./opt/old ./opt/new
