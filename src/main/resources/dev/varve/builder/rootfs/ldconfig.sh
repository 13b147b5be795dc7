# shellcheck shell=bash
# ldconfig.sh [print]
#
# Makes ld.so.cache match the libraries that are there now. It makes no links: they would be in no layer.
set -euo pipefail
umask 022
if ldconfig=$(PATH=/usr/sbin:/sbin:/usr/bin:/bin command -v ldconfig); then
  "$ldconfig" -X 2>/dev/null || true
fi
[[ $# == 0 || ! -f /etc/ld.so.cache ]] || cat /etc/ld.so.cache
