# shellcheck shell=bash
# CHECKOUT CACHE...: readies the sandbox for the owner of CHECKOUT, or for root if that is empty. Prints that
# user's name, uid and gid, and the groups of the GPU's devices. In a user namespace, the caller is root.
set -euo pipefail
shopt -s nullglob
uid=0 gid=0 name=root
[[ -z $1 ]] || read -r uid gid < <(stat -c '%u %g' -- "$1")
mkdir -p -- /varve/home "${@:2}"
if ((uid)); then
  name=$(id -nu "$uid" 2>/dev/null) || {
    name=developer
    echo "$name:x:$uid:$gid::/varve/home:/bin/bash" >>/etc/passwd
  }
  grep -q "^[^:]*:[^:]*:$gid:" /etc/group || echo "$name:x:$gid:" >>/etc/group
  chown -R "$uid:$gid" -- /varve/home "${@:2}" /varve/ccache.d /run/secrets 2>/dev/null || true
  chown "$uid:$gid" /varve
  [[ $1 == /src ]] || chown "$uid:$gid" /src
  rm -f /varve/run
fi
groups=()
for device in /dev/kfd /dev/dri/render*; do
  [[ ! -e $device ]] || groups+=("$(stat -c %g "$device")")
done
echo "$name" "$uid" "$gid" "${groups[@]}"
