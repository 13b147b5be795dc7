# shellcheck shell=bash
# Unpacks each deb named at /src/NAME.
umask 022
mkdir -p /src
for file; do
  dpkg-deb --extract "$file" "/src/$(dpkg-deb --field "$file" Package)"
done
