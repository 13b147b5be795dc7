# shellcheck shell=bash
# Options and functions for the scripts in which dnf, version 4 or 5, uses the network.
shopt -s inherit_errexit
export LC_ALL=C.UTF-8
options=(
  --assumeyes
  --setopt=cachedir=/varve/dnf/cache
  --setopt=install_weak_deps=False
  --setopt=keepcache=True
  --setopt=skip_if_unavailable=False
  '--setopt=*.skip_if_unavailable=False'
)
if [[ ${SSL_CERT_FILE-} ]]; then
  options+=("--setopt=sslcacert=$SSL_CERT_FILE")
fi

query() {
  dnf "${options[@]}" --quiet repoquery "$@" | sed '/^$/d'
}
