# shellcheck shell=bash disable=SC2154
# Finds each package named, without what it needs. Prints as dnf-resolve.sh does, with no path:
# dnf 4 cannot download a lone package without a plugin.
for request; do
  found=$(query --latest-limit=1 "--arch=$(uname -m),noarch" --queryformat $'%{name} %{evr} %{arch}\n' "$request")
  if [[ -z $found ]]; then
    echo "Error: no repository has a package $request" >&2
    exit 1
  fi
  ((${#mirror_lists[@]})) || read_mirror_lists
  while read -r name version arch; do
    locations=$(query --location "$name-$version.$arch" </dev/null)
    printf '%s\t%s\t%s\t%s\t\n' "$name" "$version" "$arch" "$(origin "${locations%%$'\n'*}")"
  done <<<"$found"
done
