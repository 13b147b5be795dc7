# shellcheck shell=bash
# rpm-forget.sh PACKAGE...: takes packages out of rpm's database, and leaves their files alone.
exec rpm --erase --justdb --nodeps --noscripts --notriggers --noplugins -- "$@"
