# shellcheck shell=bash disable=SC2154 # the caller sets the manager's options
# MANAGER NAME...: sets `names` to what to ask apt or dnf for. That is the names given, those in
# VARVE_OPTIONAL that a repository has, and the exact version of each installed package that matches
# a pattern in VARVE_HOLD. Both variables hold one to a line.
prefer() {
  local manager=$1 name exact pattern found
  shift
  local -A held=()
  if [[ ${VARVE_HOLD-} ]]; then
    found=$("${manager}_installed")
    while read -r name exact; do
      while read -r pattern; do
        # shellcheck disable=SC2053 # it is a pattern
        [[ $name != $pattern ]] || held[$name]=$exact
      done <<<"$VARVE_HOLD"
    done <<<"$found"
  fi
  while read -r name; do
    [[ $name ]] || continue
    found=$("${manager}_offers" "$name" </dev/null)
    [[ -z $found ]] || set -- "$@" "$name"
  done <<<"${VARVE_OPTIONAL-}"
  names=("${held[@]}")
  for name; do
    [[ ${held[$name]-} ]] || names+=("$name")
  done
}

apt_installed() {
  # shellcheck disable=SC2016 # dpkg's own variables
  dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Package}=${Version}\n' |
    sed -n 's/^installed //p'
}

apt_offers() {
  LC_ALL=C apt-cache "${options[@]}" policy -- "$1" | sed -n '/Candidate: [^(]/p'
}

dnf_installed() {
  rpm --query --all --queryformat '%{NAME} %{NAME}-%{EPOCHNUM}:%{VERSION}-%{RELEASE}.%{ARCH}\n'
}

dnf_offers() {
  dnf "${options[@]}" --quiet repoquery "$1"
}
