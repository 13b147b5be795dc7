# shellcheck shell=bash disable=SC2154 # follows local-packages.sh
# Installs the debs named. VARVE_REQUESTED holds what the recipe asked for, one to a line.
exec >&2
umask 022
export DEBIAN_FRONTEND=noninteractive
# Bytecode that a package's script writes in passing holds a time; what it compiles does not.
export PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0

work=/varve/apt
mkdir -p "$work/lists/partial" "$work/archives/partial" "$work/log" "$work/empty"
options=(
  -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/empty"
  -o Dir::Etc::Preferences=/dev/null -o "Dir::Etc::PreferencesParts=$work/empty"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "Dir::Log=$work/log"
)

# Prints name, name:architecture and provided names of each installed package.
installed() {
  # shellcheck disable=SC2016 # dpkg's own variables
  dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Package}:${Architecture} ${Provides}\n' |
    sed -n 's/ ([^)]*)//g; s/,//g; s/^installed //p'
}

# Prints the installed packages that a request meant: by name or pattern, or else as its provider.
meant_by() {
  local wanted=${1%%[=/]*} name qualified provided named=() providers=()
  while read -r name qualified provided; do
    # shellcheck disable=SC2053 # a request may be a pattern
    if [[ $name == $wanted || $qualified == $wanted ]]; then
      named+=("$qualified")
    elif [[ " $provided " == *" $wanted "* ]]; then
      providers+=("$qualified")
    fi
  done <"$work/after"
  printf '%s\n' "${named[@]:-${providers[@]}}"
}

# apt computes four hashes of each file that it fetches, even from this disk and with none to compare.
# It takes a file in its own cache as it is. There, the colon after an epoch is written %3a.
link_into_cache() {
  local file
  (($# == 0)) || ln -sf -t "$work/archives" -- "$@"
  for file; do
    if [[ ${file##*/} =~ ^([^_]+_[0-9]+)_(3a.*) ]]; then
      ln -sf -- "$file" "$work/archives/${BASH_REMATCH[1]}%${BASH_REMATCH[2]}"
    fi
  done
}

# Varve's quick copies hold the same files under zstd, which an old dpkg or apt cannot read.
if [[ -d /varve/quick && $(dpkg-deb --help) == *zstd* && $(apt-config dump APT::Compressor::zstd) ]]; then
  use_quick_copies "$@"
fi
link_into_cache "$@"
for file in "${local_files[@]}"; do
  VARVE_REQUESTED+=$'\n'$(dpkg-deb --field "$file" Package)
done
installed >"$work/before"
apt-mark "${options[@]}" showauto >"$work/automatic"

if (($# + ${#local_files[@]})); then
  if [[ ! -e /usr/sbin/policy-rc.d ]]; then
    trap 'rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d # starts no service
    chmod 755 /usr/sbin/policy-rc.d
  fi
  # apt, not dpkg alone, since it orders pre-dependencies and removes what conflicts.
  apt-get "${options[@]}" install --yes --allow-downgrades --no-install-recommends \
    -o DPkg::Path=/varve/clock:/usr/sbin:/usr/bin:/sbin:/bin \
    -o APT::Sandbox::User=root -o Dpkg::Use-Pty=false -o Dpkg::Options::=--force-unsafe-io \
    -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold -- "$@" "${local_files[@]}"
  rm -f -- "$@" # the disk is at its fullest while the layer is captured
fi

# apt takes every file that it is given for a wish of the user's. Mark them as a plain install would.
installed >"$work/after"
{
  awk 'NR == FNR { old[$2]; next } !($2 in old) { print $2 }' "$work/before" "$work/after"
  awk 'NR == FNR { now[$1]; now[$2]; next } $1 in now' "$work/after" "$work/automatic"
} | xargs -r apt-mark "${options[@]}" -qq auto >/dev/null
while read -r request; do
  meant_by "$request"
done <<<"$VARVE_REQUESTED${VARVE_OPTIONAL:+$'\n'$VARVE_OPTIONAL}" | xargs -r apt-mark "${options[@]}" -qq manual >/dev/null
