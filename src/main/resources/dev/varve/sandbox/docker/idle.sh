# shellcheck shell=sh
# PID 1 of a builder. It waits on a standard input that stays open, which needs no other program.
# A shell in `wait` also reaps orphans; the engine's own init would leave a mount point in /sbin.
exec 3<&0
while :; do
  read -r _ <&3 &
  wait $!
  # Wait again if a step killed every process that it could.
  [ $? -gt 128 ] || exit
done
