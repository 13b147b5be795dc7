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
# Notes in `mirror_lists`, by each mirror that a repository has from a list, that list's address and
# the repository's name. dnf gives a file's address on the first mirror, even if that is dead.
declare -A mirror_lists=()
read_mirror_lists() {
  local file repository list mirror
  for file in /varve/dnf/cache/*/{mirrorlist,metalink.xml}; do
    [[ -f $file ]] || continue
    repository=${file%-*}
    repository=${repository##*/}
    list=$(dnf "${options[@]}" repoinfo "$repository" </dev/null |
      sed -nE 's/^ *(Repo-mirrors|Repo-metalink|Mirrorlist|Metalink) *: +//p')
    [[ $list == http* ]] || continue
    while read -r mirror; do
      mirror=${mirror%repodata/repomd.xml}
      mirror=${mirror//\$basearch/$(uname -m)}
      mirror_lists[${mirror%/}/]=${list%%$'\n'*}$'\t'$repository
    done < <(grep -oE '[a-z]+://[^<" [:cntrl:]]+' "$file")
  done
}

# ADDRESS: prints it and two empty fields, or else the mirror list, the repository and the path.
origin() {
  local mirror best=''
  for mirror in "${!mirror_lists[@]}"; do
    [[ $1 != "$mirror"* || ${#mirror} -le ${#best} ]] || best=$mirror
  done
  if [[ $best ]]; then
    printf '%s\t%s' "${mirror_lists[$best]}" "${1#"$best"}"
  else
    printf '%s\t\t' "$1"
  fi
}
