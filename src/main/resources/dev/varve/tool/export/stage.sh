# shellcheck shell=bash
# What an exported layer.sh does around its steps. Nothing in /varve or /src reaches the image.
set -euo pipefail
umask 022

# A recipe may set PATH to anything.
stage_path=/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin
stage_apt=(
  -o Dir::State::Lists=/varve/apt/lists -o Dir::Cache=/varve/apt -o Acquire::Retries=3
  -o APT::Cmd::Pattern-Only=true -o APT::Update::Error-Mode=any -o APT::Sandbox::User=root
  -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold
)
stage_dnf=(--assumeyes --setopt=cachedir=/varve/dnf --setopt=install_weak_deps=False)
stage_unwatched=(-path /varve -o -path /src -o -path /etc/ld.so.cache)
stage_repository_files=()
stage_logins=()

stage_has_apt() { [[ -x /usr/bin/apt-get ]]; }

stage_link() {
  local PATH=$stage_path
  ldconfig -X 2>/dev/null || true
}

# COMPILE LINK: the bytes that one job of each kind takes.
stage_begin() {
  local PATH=$stage_path kibibytes cores
  read -r _ kibibytes _ </proc/meminfo
  cores=$(nproc)
  JOBS=$((kibibytes * 1024 / ($1 ? $1 : 1)))
  JOBS=$((JOBS > cores ? cores : JOBS < 1 ? 1 : JOBS))
  LINK_JOBS=$((kibibytes * 1024 / ($2 ? $2 : 1)))
  LINK_JOBS=$((LINK_JOBS > JOBS ? JOBS : LINK_JOBS < 1 ? 1 : LINK_JOBS))
  export JOBS LINK_JOBS MAX_JOBS=$JOBS CMAKE_BUILD_PARALLEL_LEVEL=$JOBS MAKEFLAGS=${MAKEFLAGS--j$JOBS}
  mkdir -p /src /varve/apt/{lists,archives}/partial
  cd /src
  stage_link
}

stage_allow_expired() { stage_apt+=(-o Acquire::Check-Valid-Until=false); }

# URL...: repositories with their credentials, which apt and dnf then read from a copy in /varve.
stage_login() {
  stage_logins=("$@")
  stage_apt+=(-o Dir::Etc::SourceParts=/varve/repositories)
  stage_dnf+=(--setopt=reposdir=/varve/repositories --setopt=logdir=/varve/dnf)
}

# Brings that copy up to date.
stage_copy_repositories() {
  ((${#stage_logins[@]})) || return 0
  local folder=/etc/yum.repos.d file text url plain
  ! stage_has_apt || folder=/etc/apt/sources.list.d
  mkdir -p /varve/repositories
  for file in "$folder"/*; do
    [[ -f $file ]] || continue
    text=$(<"$file")$'\n'
    for url in "${stage_logins[@]}"; do
      plain=${url%%://*}://${url#*@}
      text=${text//"$plain"$'\n'/"$url"$'\n'}
    done
    printf '%s' "$text" >"/varve/repositories/${file##*/}"
  done
}

# TAR
stage_source() { PATH=$stage_path tar --extract --file="$1" --directory=/src; }

# FOLDER INTO: takes another layer's exports.
stage_exports_of() {
  local PATH=$stage_path
  mkdir -p "/src/$2"
  cp -R --preserve=mode "$1/." "/src/$2"
  chmod -R a-st "/src/$2"
}

# FILE NAME[=ID] FIELD: prints that field of an account or a group, or ID if the image does not have it yet.
stage_id() {
  local line
  if [[ $2 =~ ^[0-9]+$ ]]; then
    echo "$2"
  elif line=$(grep -m 1 "^${2%=*}:" "$1"); then
    cut -d : -f "$3" <<<"$line"
  elif [[ $2 == *=* ]]; then
    echo "${2#*=}"
  else
    varve_fail "there is no $2 in $1"
  fi
}

# PATTERN TO OWNER MODE
stage_copy() (
  local PATH=$stage_path IFS='' to=$2 user=${3%:*} owner=0:0 matches match folder missing=() work
  if [[ $3 ]]; then
    owner=$(stage_id /etc/passwd "$user" 3):
    if [[ $3 == *:* ]]; then owner+=$(stage_id /etc/group "${3#*:}" 3); else owner+=$(stage_id /etc/passwd "$user" 4); fi
  fi
  shopt -s dotglob failglob
  # shellcheck disable=SC2206 # it is a pattern
  matches=(/src/$1)
  ((${#matches[@]} == 1)) || to+=/
  for match in "${matches[@]}"; do
    work=$(mktemp -d /varve/copy.XXXXXX)
    if [[ -d $match ]]; then
      folder=$to && cp -a "$match/." "$work"
    elif [[ $to == */ || -d $to ]]; then
      folder=$to && cp -pL "$match" "$work"
    else
      folder=${to%/*}/ && cp -pL "$match" "$work/${to##*/}"
    fi
    [[ -z $4 ]] || find "$work" -type f -exec chmod "$4" {} +
    match=${folder%/}
    while [[ $match && ! -d $match ]]; do missing+=("$match") && match=${match%/*}; done
    mkdir -p "$folder"
    chown -hR "$owner" "$work" "${missing[@]}"
    find "$work" -mindepth 1 -maxdepth 1 -exec cp -a --remove-destination -t "$folder" {} +
  done
)

# NAME GID: adds a group, under the first free number from GID on.
stage_group() {
  local gid=$2
  while getent group "$gid" >/dev/null; do ((++gid)); done
  echo "$1:x:$gid:" >>/etc/group
  [[ ! -s /etc/gshadow ]] || echo "$1:!::" >>/etc/gshadow
}

# NAME UID HOME GROUP...: many bases have no useradd.
stage_account() {
  local PATH=$stage_path group name file
  if ! id -- "$1" &>/dev/null; then
    ! getent passwd "$2" >/dev/null || varve_fail "the uid $2 is taken"
    getent group "$1" >/dev/null || stage_group "$1" "$2"
    echo "$1:x:$2:$(stage_id /etc/group "$1" 3)::$3:/bin/bash" >>/etc/passwd
    [[ ! -s /etc/shadow ]] || echo "$1:!:::::::" >>/etc/shadow
    mkdir -p "$3"
    [[ -k $3 || $3 == / ]] || chown "$1:" "$3"
  fi
  for group in "${@:4}"; do
    if name=$(getent group "${group#*:}"); then
      name=${name%%:*}
    else
      name=${group%:*}
      ! getent group "$name" >/dev/null || varve_fail "the image has the group $name already"
      case $group in
        *:*) stage_group "$name" "${group#*:}" ;;
        video) stage_group video 44 ;;
        render) stage_group render 992 ;;
        *) varve_fail "the image has no group $name" ;;
      esac
    fi
    for file in /etc/group /etc/gshadow; do
      [[ ! -s $file ]] || sed -i -E "/^$name:/{/[:,]$1(,[^:]*)?\$/b; s/[^:]\$/&,/; s/\$/$1/}" "$file"
    done
  done
}

# PREFIX ARGUMENT...
stage_conda() (
  PATH=$stage_path tar --extract --file=/varve/micromamba.tar --directory=/varve
  # shellcheck source=/dev/null
  source /varve/conda.sh
  CONDA_OVERRIDE_ARCHSPEC=x86_64 conda_create "$1" --override-channels "${@:2}"
)

# NAME SUITE SHA256 FOLDER: unpacks the upstream tarball of a Debian source package.
stage_debian_source() (
  local PATH=$stage_path archives file
  cd "$(mktemp -d /varve/source.XXXXXX)"
  stage_copy_repositories
  apt-get "${stage_apt[@]}" update
  # shellcheck disable=SC2016 # apt's own variable
  archives=$(apt-get "${stage_apt[@]}" indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian')
  echo "deb-src ${archives%%$'\n'*} $2 main contrib non-free" >source.list
  local options=("${stage_apt[@]}" -o "Dir::Etc::SourceList=$PWD/source.list" -o Dir::Etc::SourceParts=/dev/null)
  apt-get "${options[@]}" update
  apt-get "${options[@]}" source --download-only --tar-only --only-source -- "$1"
  shopt -s nullglob dotglob
  local tarballs=(*.orig.tar.{xz,gz,bz2} *.tar.{xz,gz,bz2})
  file=${tarballs[0]}
  [[ -z $3 ]] || sha256sum --check <<<"$3  $file"
  mkdir -p files "/src/$4"
  # Unlike tar, apt needs no program for xz.
  /usr/lib/apt/apt-helper cat-file "$PWD/$file" |
    tar --extract --no-same-owner --no-same-permissions --directory=files
  local top=(files/*)
  [[ ${#top[@]} == 1 && -d ${top[0]} ]] || top=(files)
  cp -a "${top[0]}/." "/src/$4"
)

# FILE: writes standard input to one of a repository's files.
stage_repository_file() {
  mkdir -p "${1%/*}"
  cat >"$1"
  stage_repository_files+=("$1")
}

# NAME URL KEY PRIORITY SUITE COMPONENTS PIN. KEY holds only keys whose fingerprints were pinned.
stage_repository() {
  local PATH=$stage_path name=$1 url=$2 priority=$4 suite=$5 components=$6 key host
  if stage_has_apt; then
    key=/etc/apt/keyrings/$name.asc
    [[ $suite != */ ]] || components=''
    stage_repository_file "/etc/apt/sources.list.d/$name.sources" <<END
Types: deb
URIs: $url
Suites: $suite
Signed-By: $key
${components:+Components: $components}
END
    host=${url#*://}
    host=${host%%[/:]*}
    [[ -z $priority ]] || stage_repository_file "/etc/apt/preferences.d/$name.pref" <<END
Package: *
Pin: ${7:-origin \"$host\"}
Pin-Priority: $priority
END
  else
    key=/etc/pki/rpm-gpg/RPM-GPG-KEY-$name
    stage_repository_file "/etc/yum.repos.d/$name.repo" <<END
[$name]
name=$name
baseurl=$url
enabled=1
gpgcheck=1
gpgkey=file://$key
${priority:+priority=$priority}
END
  fi
  stage_repository_file "$key" <"$3"
}

stage_forget_repositories() {
  ((${#stage_repository_files[@]} == 0)) || PATH=$stage_path rm -f -- "${stage_repository_files[@]}"
}

# SUITE COMPONENTS PRIORITY
stage_suite() {
  # shellcheck source=/dev/null
  (PATH=$stage_path && source /varve/apt-suites.sh && apt_add_suite "$@")
  stage_repository_files+=("/etc/apt/sources.list.d/suite-$1.sources" "/etc/apt/preferences.d/suite-$1.pref")
}

# NAME SUITE
stage_narrow_priority() {
  # shellcheck source=/dev/null
  (PATH=$stage_path && source /varve/apt-suites.sh && apt_narrow_priority "$@")
}

# PATTERNS: debs or rpms for the next stage_install, one to a line.
# shellcheck disable=SC2034 # local-packages.sh reads it
stage_files() { VARVE_FILES=$1; }

# OPTIONAL HOLD: for the next stage_install, one to a line.
# shellcheck disable=SC2034 # preferences.sh reads them
stage_prefer() { VARVE_OPTIONAL=$1 VARVE_HOLD=$2; }

# PACKAGE...
stage_install() {
  local PATH=$stage_path options names local_files
  # shellcheck source=/dev/null
  source /varve/preferences.sh
  # shellcheck source=/dev/null
  source /varve/local-packages.sh
  set -- "$@" "${local_files[@]}"
  stage_copy_repositories
  if stage_has_apt; then
    options=("${stage_apt[@]}")
    apt-get "${options[@]}" update
    prefer apt "$@"
    apt-get "${options[@]}" install --yes --allow-downgrades --no-install-recommends -- "${names[@]}"
  else
    options=("${stage_dnf[@]}")
    prefer dnf "$@"
    dnf "${options[@]}" install "${names[@]}"
  fi
}

# PACKAGE...: verifies each, and unpacks it at /src/NAME.
stage_unpack() (
  local PATH=$stage_path package address
  cd "$(mktemp -d /varve/unpack.XXXXXX)"
  stage_copy_repositories
  if stage_has_apt; then
    apt-get "${stage_apt[@]}" update
    apt-get "${stage_apt[@]}" download -- "$@"
    bash -euo pipefail /varve/deb-unpack.sh "$PWD"/*.deb
  else
    for package; do
      address=$(dnf "${stage_dnf[@]}" --quiet repoquery --location --latest-limit=1 --arch=x86_64,noarch "$package")
      curl --fail --location --remote-name -- "${address%%$'\n'*}"
    done
    cat /varve/rpm-verify.sh /varve/rpm-unpack.sh >unpack.sh
    VARVE_KEYS=$(compgen -G '/varve/keys/*' || true) bash -euo pipefail unpack.sh "$PWD"/*.rpm
  fi
)

# PYTHON VENV ARGUMENT...
stage_pip() (
  export VARVE_PYTHON=$1 VARVE_VENV=$2
  shift 2
  # shellcheck source=/dev/null
  source /varve/pip-environment.sh
  (($# == 0)) || pip_script pip_requests.py "$@"
)

# FORMAT: a sorted record for each file that could be in the layer.
stage_list() {
  find / -xdev -mindepth 1 \( "${stage_unwatched[@]}" \) -prune -o -printf "$1\0" | LC_ALL=C sort -z
}

# CACHE...: notes the files that there are. The folders named are no part of the layer.
stage_watch() {
  local PATH=$stage_path folder
  for folder; do
    mkdir -p "$folder"
    stage_unwatched+=(-o -path "${folder%/}")
  done
  stage_list '%i %C@ %P' >/varve/before
  stage_list '%y %P' >/varve/types
}

# Adds the folders above each path, which tar would otherwise make with modes of its own.
stage_with_parents() {
  local path parent
  local -A seen=()
  while IFS= read -r -d '' path; do
    printf '%s\0' "$path"
    parent=$path
    while [[ $parent == */* && -z ${seen[${parent%/*}]-} ]]; do
      parent=${parent%/*}
      seen[$parent]=1
      printf '%s\0' "$parent"
    done
  done | LC_ALL=C sort -zu
}

# EXCLUDE...: copies what has changed to /varve/changes, and lists in /varve/removals what has gone.
stage_capture() (
  local PATH=$stage_path pattern path fixed folder real
  export LC_ALL=C
  mkdir -p /varve/changes /varve/removals
  cp /varve/remove.sh /varve/removals
  stage_list '%y %P' | comm -z -23 /varve/types - | cut -z -d ' ' -f 2- >/varve/removals/removed
  stage_list '%i %C@ %P' | comm -z -13 /varve/before - | cut -z -d ' ' -f 3- | stage_with_parents |
    tar --create --file=- --directory=/ --xattrs --no-recursion --null --no-unquote --files-from=- |
    tar --extract --file=- --directory=/varve/changes --xattrs --xattrs-include='*' --numeric-owner \
      --delay-directory-restore
  shopt -s nullglob globstar dotglob
  local IFS=''
  for pattern; do
    for path in /varve/changes/${pattern#/}; do
      stage_drop "$path"
    done
    # Up to its first **, a pattern follows links to folders, but not a new one that ends it.
    fixed=${pattern%%/\*\**}
    [[ $fixed == /* ]] || continue
    for folder in $fixed; do
      real=$(realpath -m -- "${folder%/*}/")/${folder##*/}
      [[ ! -d $real || ($fixed == "$pattern" && -L /varve/changes$real) ]] || real=$(realpath -- "$real")
      for path in "/varve/changes$real"${pattern#"$fixed"}; do
        stage_drop "$path"
      done
    done
  done
  mkdir -p /varve/changes
  stage_link
)

# PATH: removes it from the changes, unless it is reached through a link, which may lead out of them.
stage_drop() {
  [[ $(realpath -m -- "${1%/*}") != "$(realpath -ms -- "${1%/*}")" ]] || rm -rf -- "$1"
}

# PATTERN...: copies what matches to /varve/exports, each under its last name.
stage_export() (
  local PATH=$stage_path IFS='' pattern
  shopt -s globstar
  mkdir /varve/exports
  for pattern; do
    # shellcheck disable=SC2086 # it is a pattern
    cp --recursive --dereference --preserve=mode -- $pattern /varve/exports
  done
)

stage_finish() {
  stage_link
  cd /
  PATH=$stage_path rm -rf /varve /src
}
