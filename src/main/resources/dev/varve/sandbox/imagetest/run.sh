# shellcheck shell=sh
# run.sh PRELOAD COMMAND...
#
# Starts a command with an empty report, and with these libraries preloaded. They are not set from
# outside, where the shells that wrap every command would get them too.
: >/varve/test/report
if [ -n "$1" ]; then export LD_PRELOAD="$1"; else unset LD_PRELOAD; fi
shift
exec "$@"
