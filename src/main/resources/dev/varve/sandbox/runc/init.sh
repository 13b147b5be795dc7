# shellcheck shell=sh
# init.sh FOLDER COMMAND...
#
# PID 1 of a command's container. A shell reaps orphans while it waits, and they end with it.
umask 022
(
  cd "$1" || exit 126
  unset OLDPWD
  shift
  exec "$@"
)
exit
