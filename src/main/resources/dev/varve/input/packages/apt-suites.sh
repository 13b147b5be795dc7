# shellcheck shell=bash
# Functions on apt's sources and priorities. They need no indexes and no network.

# Prints the address and the suite of each source, in apt's order.
apt_sources() {
  # shellcheck disable=SC2016 # apt's own variables
  apt-get -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= indextargets --no-release-info \
    --format '$(REPO_URI) $(RELEASE)' | awk '!seen[$0]++'
}

# SUITE COMPONENTS PRIORITY: adds a suite of the base's own archive.
apt_add_suite() {
  local sources archive
  sources=$(apt_sources)
  archive=$(awk '$2 !~ /security/ && $1 !~ /security/ { print $1; exit }' <<<"$sources")
  if [[ -z $archive ]]; then
    echo "E: the base has no apt source; give the repository of $1 a url and a key" >&2
    return 1
  fi
  if ! grep -qxF -- "$archive $1" <<<"$sources"; then
    printf 'Types: deb\nURIs: %s\nSuites: %s\nComponents: %s\n' "$archive" "$1" "$2" \
      >"/etc/apt/sources.list.d/suite-$1.sources"
  fi
  printf 'Package: *\nPin: release %s\nPin-Priority: %s\n' "$1" "$3" \
    >"/etc/apt/preferences.d/suite-$1.pref"
}

# NAME SUITE: apt gives a priority by host or by release, but not by both. Where another source
# shares the repository's host, this moves its priority to its suite.
apt_narrow_priority() {
  local file=/etc/apt/preferences.d/$1.pref host sources on_host named
  host=$(sed -n 's/^Pin: origin "\(.*\)"$/\1/p' "$file")
  sources=$(apt_sources | sed -E 's#^[^/]*//([^/@]*@)?([^/: ]*)[^ ]*#\2#')
  on_host=$(awk -v host="$host" '$1 == host' <<<"$sources" | wc -l)
  named=$(awk -v suite="$2" '$2 == suite' <<<"$sources" | wc -l)
  if ((on_host > 1 && named == 1)) && [[ $2 != */* ]]; then
    printf 'Package: *\nPin: release %s\n%s\n' "$2" "$(grep ^Pin-Priority: "$file")" >"$file.new"
    mv "$file.new" "$file"
  elif ((on_host > 1)); then
    echo "varve: warning: the priority of repository $1 also applies to others on $host;" \
      "say what it is for with 'pin', such as 'release o=ORIGIN'" >&2
  fi
}
