# shellcheck shell=sh
# exec.sh MARKER FOLDER COMMAND...
#
# Two seconds after a command exits, Docker silently drops what is still in the pipes between the
# container and the daemon, so a slow reader loses the end of the output. Hence the output is
# followed by a marker and by more padding than those pipes hold: only padding can be lost.
umask 022
(
  cd "$2" || exit 126
  unset OLDPWD
  shift 2
  exec "$@"
)
set -- "$1" $?
printf '%s%524288s' "$1" ''
exit "$2"
