# shellcheck shell=bash
# The native runner's work on the host. It runs as root, be that of a user namespace, and is
# followed by files.sh. The first argument names the function.
set -euo pipefail
umask 022
# Newer versions of mount would pass each option alone, which limits the lower folders to 256 bytes.
export LC_ALL=C LIBMOUNT_FORCE_MOUNT2=always

# Whatever the kernel's defaults are, a changed file lies whole in the upper folder, under its own name.
plain=index=off,metacopy=off,redirect_dir=nofollow

# FOLDER COMMAND...
within() {
  cd -- "$1"
  "${@:2}"
}

# COMMAND...: with more arguments from standard input, where no locale can spoil them.
with_input() {
  local words
  mapfile -d '' -t words
  "$@" "${words[@]}"
}

# Unpacks standard input, none of whose names leads through a link. With records larger than a pipe
# holds, tar and Varve would take turns.
extract() {
  tar --extract --file=- --blocking-factor=64 --read-full-records --numeric-owner --same-owner \
    --same-permissions --xattrs --xattrs-include='*' --warning=none
}

# LOWER OPTIONS: mounts 'root'. A kernel before 5.10 cannot be told to skip syncing it.
mount_overlay() {
  local options=nodev,lowerdir=$1,upperdir=upper,workdir=work,$plain$2
  mkdir upper work root
  mount -t overlay overlay -o "$options,volatile" root 2>/dev/null ||
    mount -t overlay overlay -o "$options" root
}

# FUNCTION ARGUMENT...: as the first process of new namespaces, whose mounts and processes end with it.
isolated() {
  unshare --mount --pid --fork --kill-child bash -c "$BASH_EXECUTION_STRING" varve "$@"
}

# HOME BOOT SESSION OPTIONS: makes the folders, and prints those of sessions, of boots, and of
# removals that were cut short. Exits with 71 if namespaces are forbidden, and with 72 if an overlay cannot be mounted.
prepare() {
  local trial=$2/tmp/$3/trial status=0
  if [[ ! -d $1/caches ]]; then
    mkdir -p -- "$1"
    cd -- "$1"
    # Files would inherit a group or a default ACL from the folders above. tar drops the ACL.
    chown 0:0 .
    chmod 00700 .
    tar --create --no-recursion . | tar --extract --acls --warning=none
    mkdir -p caches
  fi
  cd -- "$1"
  mkdir -p "$2"/{layers,seals,snapshots} "$trial/lower"
  (cd "$trial" && isolated try_mounts "$4") || status=$?
  rm -rf "$trial"
  ((status == 0)) || exit $((status == 72 ? 72 : 71))
  shopt -s nullglob
  printf '%s\n' "$2"/tmp/* boot-* "$2"/*.* ./*.*
}

try_mounts() {
  mount -t proc proc /proc
  mount_overlay lower "$1" || exit 72
}

# PATH...: removes folders. Each is renamed first, so that nobody meets half of one.
discard() {
  local path
  for path; do
    if [[ -e $path || -L $path ]] && mv -T -- "$path" "$path.$$" 2>/dev/null; then
      rm -rf --one-file-system -- "$path.$$"
    fi
  done
}

# LAYER: prints a sum of its state. Whatever is done to a file, or to a folder's list, moves a ctime.
seal_of() {
  local sum
  sum=$(find "$1" -mindepth 1 -printf '%C@ %P\0' | cksum)
  echo "${sum// /-}"
}

# LAYER: leaves it to gc, since another build may have it mounted.
set_aside() {
  [[ -e $1 || -L $1 ]] || return 0
  mkdir -p damaged
  mv -- "$1" "$(mktemp -d damaged/XXXXXX)" 2>/dev/null || true
}

# LAYER...: sets aside and prints those that are not as they were published, as after a clean-up by age.
damaged() {
  local path stack
  # Dozens of layers cost less to look through at once, so a stack that was found whole has a seal too.
  stack=seals/stack-$(find "$@" -printf '%C@ %p\0' 2>/dev/null | cksum) || stack=''
  [[ ! -e $stack ]] || return 0
  for path; do
    if [[ ! -d $path || ! -e seals/${path##*/}-$(seal_of "$path") ]]; then
      set_aside "$path"
      echo "$path"
      stack=''
    fi
  done
  [[ -z $stack ]] || : >"$stack"
}

# FOLDER LAYER: publishes a layer, with its seal.
publish_layer() {
  : >"${2%layers/*}seals/${2##*/}-$(seal_of "$1")"
  publish "$1" "$2"
}

# FOLDER
unpack() {
  mkdir -p -- "$1"
  within "$1" extract
}

# FOLDER PATH: gives a finished folder its name, unless another build was first.
publish() {
  mv -T -- "$1" "$2" 2>/dev/null || { [[ -d $2 ]] && rm -rf -- "$1"; }
}

# FOLDER...: prints how many entries each has, and how many bytes they take together.
measure() {
  local folder
  for folder; do
    find "$folder" -mindepth 1 -maxdepth 1 -printf . | wc -c
  done
  du --summarize --total --block-size=1 -- "$@" | tail -n 1 | cut -f 1
}

# FOLDER VERSION: prints the lower folders of a snapshot, if it is that version.
find_snapshot() {
  [[ ! -f $1/$2 ]] || cat "$1/$2"
}

# FOLDER OPTIONS LOWER...: runs a sandbox until standard input ends, as it does when Varve is killed.
sandbox() {
  local folder=$PWD/$1 options=$2 path index=0 lower=''
  mkdir -- "$folder"
  # The options of a mount must fit in one page, so the lower folders get short names.
  for path in "${@:3}"; do
    ln -s -- "$PWD/$path" "$folder/$((++index))"
    lower=$index${lower:+:}$lower
  done
  (cd -- "$folder" && isolated serve "$lower" "$options") || true
  rm -rf --one-file-system -- "$folder"
}

# LOWER OPTIONS: mounts a sandbox, prints this process's id, and answers requests. Each is a line
# with a function and a word, and then a path that ends in a NUL. An answer ends in a NUL too.
serve() {
  local pid request word path
  read -r pid _ </proc/self/stat
  mount -t proc proc /proc
  mount_overlay "$1" "$2"
  # Two more views: the files without what is mounted among them, and those of the layers alone.
  mkdir merged lower empty
  mount --bind root merged
  mount -t overlay overlay -o "ro,nodev,lowerdir=$1:empty,$plain$2" lower
  furnish
  printf '%s\0' "$pid"
  while read -r request word && IFS='' read -r -d '' path; do
    "$request" "$word" "$path"
    printf '\0'
  done
}

# Adds what an engine adds to every container. Only 'run' can hold usable device nodes.
furnish() {
  local name
  for name in root/{dev,etc,proc,sys}; do
    [[ -d $name && ! -L $name ]] || { rm -f "$name" && mkdir "$name"; }
  done
  rm -rf root/.dockerenv root/etc/{hostname,hosts,mtab,resolv.conf}
  for name in root/.dockerenv root/etc/{hostname,hosts,resolv.conf}; do : >"$name"; done
  ln -s /proc/mounts root/etc/mtab

  mkdir run
  mount -t tmpfs -o mode=700 tmpfs run
  mkdir -m 1777 run/shm
  mount -t tmpfs -o nodev,nosuid shm run/shm
  # Real root gets copies, whose modes it may change. No other can make or use them.
  cp -a /dev/{null,zero,full,random,urandom,tty} run 2>/dev/null || true
}

# - PATH: prints where a link leads, unless a folder above it is a link too.
read_link() {
  local above=$2
  while [[ $above == */* ]]; do
    above=${above%/*}
    [[ ! -L root/$above ]] || return 0
  done
  [[ ! -L root/$2 ]] || readlink -n -- "root/$2"
}

# CACHE PATH
mount_cache() {
  mkdir -p -- "../../../../caches/$1" "root/$2"
  mount --bind -o nodev -- "../../../../caches/$1" "root/$2"
}

# - PATH
mount_tmpfs() {
  mkdir -p -- "root/$2"
  mount -t tmpfs -o nodev,nosuid -- tmpfs "root/$2"
}

# FOLDER PATH
mount_read_only() {
  mkdir -p -- "root/$2"
  mount --bind -o ro,nodev,nosuid -- "$1" "root/$2"
}

# LENGTH PATH: frees the beginning of a file that the step wrote, where the file system can.
free_bytes() {
  fallocate --punch-hole --length "$1" -- "upper/$2" 2>/dev/null || true
}

# LIST: as pack, while free_bytes follows behind. tar ends with 1 only to say that a file has changed.
pack_while_freed() {
  (pack "$1") || (($? == 1))
}

# NAME TEXT: a file of the container's /etc.
write_file() {
  printf '%s' "$2" >"run/$1"
}

# runc cannot be told to leave cgroups alone, but does without those that it cannot write.
protect_cgroups() {
  local point
  findmnt --raw --noheadings --types cgroup,cgroup2 --options rw --output TARGET | while read -r point; do
    mount --bind -o remount,ro -- "$point" 2>/dev/null || true
  done || true
}

# crun refuses a host that has both versions of cgroups, even when it is to use none.
hide_second_cgroups() {
  [[ ! -d /sys/fs/cgroup/unified ]] || mount -t tmpfs tmpfs /sys/fs/cgroup/unified
}

# ID RUNTIME
stop() {
  "$2" --root run/state kill "$1" KILL &>/dev/null || true
}

# ID: keeps the configuration on standard input in memory, since it may hold a secret.
bundle() {
  mkdir "run/$1"
  cat >"run/$1/config.json"
}

# ID RUNTIME...
run() {
  exec "${@:2}" --root "$PWD/run/state" run --no-new-keyring --bundle "run/$1" "$1"
}

bundle_and_run() {
  bundle "$1"
  run "$@"
}

# FOLDER VERSION LOWER: keeps a copy of the changes.
snapshot() {
  mkdir snapshot
  cp -a --reflink=auto upper snapshot/
  printf '%s' "$3" >"snapshot/$2"
  discard "../../../$1"
  publish snapshot "../../../$1"
}

# TIME: gives it to the files that standard input names.
date_files() {
  xargs --null touch --no-dereference --date="@$1" --
}

# Makes layers of the tar on standard input, which only links to the step's own files.
adopt() {
  extract
  # An unpacked layer has no holes, and some programs would notice.
  [[ $(find layers -type f -size +0 -printf ' %S') != *' 0'* ]] || return 0
  # Each file must have lost its other name before a step sees it. The rest can go later.
  find upper -type f -links +1 -delete
  mv upper work/
}

# Follows a call of adopt whose input was whole, and prints the layers that it publishes.
publish_adopted() {
  local layer
  [[ ! -e upper ]] || return 0
  for layer in layers/*; do
    publish_layer "$layer" "../../../$layer"
    echo "$layer"
  done
}
