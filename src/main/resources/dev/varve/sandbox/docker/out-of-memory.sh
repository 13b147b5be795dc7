# shellcheck shell=sh
# Succeeds if the kernel has killed a process of this container for memory (cgroup v2, then v1).
for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
  [ -r "$file" ] || continue
  while read -r event count; do
    [ "$event" != oom_kill ] || [ "$count" = 0 ] || exit 0
  done <"$file"
done
exit 1
