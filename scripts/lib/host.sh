# shellcheck shell=bash
# What the scripts need from the machine. Everything here writes to stderr.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

say() { echo "==> $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo --preserve-env=http_proxy,https_proxy,no_proxy "$@"
  else
    die "'$1' needs root, and sudo is not installed; run this as root"
  fi
}

has() { if [[ $1 == /* ]]; then [[ -e $1 ]]; else command -v "$1" >/dev/null; fi; }

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
apt_install=("${apt[@]}" install -y --no-install-recommends --no-remove)

# update_lists PACKAGE... makes apt ready to find them.
update_lists() {
  has apt-get || die "install these, or what your system calls them, and run this again: $*"
  # One broken third-party source should not stop an install from the others.
  [[ ${lists_updated:-} ]] || as_root "${apt[@]}" update >&2 || true
  lists_updated=true
}

install_packages() {
  update_lists "$@"
  say "Installing $*"
  as_root "${apt_install[@]}" "$@" </dev/null >&2
}

# need PROGRAM_OR_FILE[:PACKAGE]... installs the package of each one that is missing.
need() {
  local item missing=()
  for item; do has "${item%%:*}" || missing+=("${item#*:}"); done
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

has_jdk() {
  [[ $("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -version 2>&1) =~ javac\ ([0-9]+) ]] &&
    ((BASH_REMATCH[1] >= 17))
}

need_jdk() {
  if ! has_jdk; then
    # The default JDK of Ubuntu 22.04 is 11, and Debian 13 has no 17.
    if grep -qsE '^VERSION_CODENAME=(focal|jammy|bullseye)$' /etc/os-release; then
      install_packages openjdk-17-jdk-headless
    else
      install_packages default-jdk-headless
    fi
    has_jdk || die "Varve needs JDK 17 or later; point JAVA_HOME to one"
  fi
  need mvn:maven
}

# Maven also compiles the C that runs inside an image, for x86-64 whatever this machine is.
need_build_tools() {
  need_jdk
  if [[ -v VARVE_CC ]]; then
    return
  elif [[ $HOSTTYPE == x86_64 ]]; then
    need cc:gcc /usr/include/stdio.h:libc6-dev
  else
    need x86_64-linux-gnu-gcc:gcc-x86-64-linux-gnu /usr/x86_64-linux-gnu/include/stdio.h:libc6-dev-amd64-cross
  fi
}

test_cache=${XDG_CACHE_HOME:-$HOME/.cache}/varve-test

need_docker() {
  local root=$test_cache/dockerd
  if ! has dockerd && [[ ! -d $root ]]; then
    update_lists docker.io
    if "${apt_install[@]}" --simulate docker.io &>/dev/null; then
      install_packages docker.io
    else
      unpack_dockerd "$root"
    fi
  fi
  # First, since an installed client or containerd may be too new for this dockerd.
  has dockerd || PATH=$root/usr/bin:$root/usr/sbin:$PATH
  need docker:docker-cli
}

# The distribution's docker.io conflicts with Docker's own packages, which apt would remove for it.
# So unpack_dockerd ROOT unpacks its programs instead. Its docker-init is a link to tini's.
unpack_dockerd() {
  install_packages iptables libdevmapper1.02.1 libseccomp2
  say "Unpacking docker.io, containerd, runc and tini into $1"
  rm -rf "$1.partial"
  mkdir -p "$1.partial"
  (
    cd "$1.partial" || exit
    "${apt[@]}" -o APT::Sandbox::User=root download docker.io containerd runc tini >&2
    for deb in *.deb; do
      dpkg-deb --extract "$deb" .
      rm "$deb"
    done
  )
  mv -T "$1.partial" "$1"
}

need_bootstrap() {
  need mmdebstrap gpg:gnupg /usr/share/keyrings/debian-archive-keyring.gpg:debian-archive-keyring
  ((EUID == 0)) || need newuidmap:uidmap
}

# The package starts a registry with no password on every interface, which nobody asked for.
need_registry() {
  has docker-registry && return
  install_packages docker-registry
  if [[ -d /run/systemd/system ]]; then as_root systemctl disable --now docker-registry >&2; fi
}

# A snapshot mirror serves expired Release files. Accept them only where the host's apt does.
follow_apt_expiry() {
  if [[ ! -v VARVE_ALLOW_EXPIRED ]] && has apt-config &&
    [[ $(apt-config shell check Acquire::Check-Valid-Until/b) == "check='false'" ]]; then
    export VARVE_ALLOW_EXPIRED=true
  fi
}

dockerd_script=$checkout/src/main/resources/dev/varve/sandbox/docker/dockerd.sh

# start_engine DIR runs a dockerd with everything in DIR, and exports its DOCKER_HOST.
start_engine() {
  say "Starting a Docker engine in $1"
  mkdir -p "$1"
  as_root env "PATH=$PATH" bash "$dockerd_script" start "$1" "$1/data" "$(id -g)"
  use_engine "unix://$1/sock"
}

use_engine() {
  unset DOCKER_CONTEXT DOCKER_TLS DOCKER_TLS_VERIFY DOCKER_CERT_PATH
  export DOCKER_HOST=$1
}

stop_engine() {
  [[ ! -d $1 ]] || as_root bash "$dockerd_script" stop "$1"
}

# start_registry DIR runs a registry on loopback, and sets $registry to its address.
start_registry() {
  mkdir -p "$1"
  # Port 0 lets the kernel choose, and the registry's log tells which it chose.
  cat >"$1/config.yml" <<YAML
version: 0.1
log: {accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: "$1/data"}}
http: {addr: "127.0.0.1:0"}
YAML
  : >"$1/log"
  OTEL_TRACES_EXPORTER=none docker-registry serve "$1/config.yml" >>"$1/log" 2>&1 &
  registry_pid=$!
  until [[ $(<"$1/log") =~ listening\ on\ (127\.0\.0\.1:[0-9]+) ]]; do
    kill -0 "$registry_pid" 2>/dev/null || die "the registry did not start: $(<"$1/log")"
    sleep 0.1
  done
  # shellcheck disable=SC2034 # for the caller
  registry=${BASH_REMATCH[1]}
}

stop_registry() {
  [[ -z ${registry_pid:-} ]] || kill "$registry_pid" 2>/dev/null || true
  registry_pid=''
}
