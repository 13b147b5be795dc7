# shellcheck shell=bash
# Options and functions for the scripts in which apt uses the network.
export LC_ALL=C
options=(
  -o Acquire::ForceHash=SHA256
  -o Acquire::GzipIndexes=false
  -o Acquire::Languages=none
  -o Acquire::Retries=3
  -o APT::Cmd::Pattern-Only=true # else a misspelt name with a dot is a regular expression
  -o APT::Install-Recommends=false
  -o APT::Install-Suggests=false
  -o APT::Update::Error-Mode=any
  -o Dir::Cache::Archives=/varve/archives # apt prints no address for a file that it has
)
mkdir -p /varve/archives/partial
if [[ $VARVE_ALLOW_EXPIRED ]]; then
  options+=(-o Acquire::Check-Valid-Until=false)
fi
if [[ ${SSL_CERT_FILE-} ]]; then
  options+=(-o "Acquire::https::CaInfo=$SSL_CERT_FILE")
fi

# Brings the indexes up to date, and holds them until the script ends. Containers share indexes
# only if they have the same apt, sources and keys, so none inherits another's trust.
# Arguments tell apart runs that differ in some other way.
update() {
  local identity lists log
  identity=$({
    apt-get --version
    echo "$@"
    find -L /etc/apt /usr/share/keyrings -type f -exec sha256sum {} + 2>/dev/null | sort || true
  } | sha256sum)
  lists=$VARVE_LISTS/apt-${identity:0:32}
  mkdir -p "$lists/lists/partial"
  exec 9>"$lists/lock"
  flock 9
  options+=(
    -o "Dir::State::Lists=$lists/lists"
    -o "Dir::Cache::srcpkgcache=$lists/srcpkgcache.bin"
    -o "Dir::Cache::pkgcache=/varve/pkgcache-${identity:0:32}.bin"
  )
  log=$(mktemp)
  # Left to itself, update would discard the parsed indexes even if none has changed.
  apt-get "${options[@]}" -o pkgCacheFile::Generate=false update 2>&1 | tee "$log" >&2
  # Before 2.1.16 apt has no Error-Mode, and carries on with whatever indexes it has.
  if grep -q '^W: Some index files failed to download' "$log"; then
    echo 'E: an index could not be downloaded or verified' >&2
    exit 1
  fi
}
