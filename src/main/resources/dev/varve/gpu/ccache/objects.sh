# shellcheck shell=bash disable=SC2154 # ccache.sh sets work, hip, trial, entry and outputs; hip.sh sets compile and link
# The cache of objects: those of whole commands, and those that a HIP compile is split into.
#
# The toolbox observes a compile, and notes a fact for every path that it tries, even where it finds
# nothing. An entry serves a command with the same key while all its facts hold. So a look-up runs no
# compiler, and yet notices a new header that hides an old one, a changed compiler or an assembler's input.

varve_count() { echo "varve_$1" >>"${CCACHE_STATSLOG:-/dev/null}"; }

# Prints the digest of its input, without CMake's random names if this is a 'trial'.
varve_hash() {
  if [[ $trial ]]; then
    LC_ALL=C sed -E 's/(TryCompile-|cmTC_)[[:alnum:]]+/\1/g' | sha256sum
  else
    sha256sum
  fi
}

# FACTS COMMAND...: runs it, and adds its facts to that file if the sandbox allows.
varve_observe() {
  if [[ ${VARVE_OBSERVES-} ]]; then /.varve/toolbox observe "$@"; else "${@:2}"; fi
}

# COMMAND...: observes it into 'work', and sets 'status'. LeakSanitizer cannot work in a program that is
# being traced, so a command that fails for that reason runs again as it is.
varve_observe_whole() {
  TMPDIR=$work varve_observe "$work/command.facts" "$@" >"$work/out" 2>"$work/err" || status=$?
  if [[ -s $work/err ]] && grep -q LeakSanitizer "$work/err"; then
    rm -rf "$work"
    exec "$@"
  fi
}

# FOLDER WORD...: sets 'entry' to the name of a command's entry there, or fails if it may have none.
varve_name_entry() {
  local key
  entry=''
  # This text may be observed too, so it does not spell these names out.
  [[ ${VARVE_OBSERVES-} && (${SOURCE_DATE_EPOCH-} || ! $* =~ __(DATE|TIME)__) && ! $* =~ __(TIMESTAMP)__ ]] || return
  # Trials differ in their sources more than in their commands.
  key=$(set -o pipefail && { printf '%s\0' "$PWD" "${@:2}"; [[ -z $trial ]] || sha256sum <"$trial"; } | varve_hash) || return
  entry=/varve/ccache/$1/${key:0:64}
}

# FACTS OUTPUT...: writes the outputs of 'entry' if its facts hold, and adds those to that file.
varve_recall() { [[ $entry ]] && /.varve/toolbox recall "$entry" "$@"; }

# FACTS OUTPUT...: keeps them as 'entry', unless the command wrote other files or is in any doubt.
varve_remember() {
  [[ $entry ]] && { [[ -d ${entry%/*} ]] || mkdir -p -- "${entry%/*}"; } && /.varve/toolbox remember "$entry" "$@"
  return 0
} 2>/dev/null

# COMMAND...: whether it and its 'outputs' may have an entry. Adds to 'settings' the processor, if that matters.
varve_may_keep() {
  local file
  [[ ! -t 2 && -z ${CCACHE_DISABLE-}${CCACHE_RECACHE-}${CCACHE_READONLY-}${CCACHE_PREFIX-} ]] || return
  # Facts tell nothing of the standard input.
  [[ ! " $* " =~ \ -\ |\ /dev/|\ /proc/ ]] || return
  for file in "${outputs[@]}"; do
    [[ $file != \&* && ! -L $file && (-f $file || ! -e $file) ]] || return
  done
  [[ $* != *=native* ]] || settings+=("$(grep -Em 5 '^(vendor_id|cpu family|model|flags)' /proc/cpuinfo)")
}

# COMPILER: adds to 'settings' the variables that may matter to it. Any may to a wrapper, but for those that
# tell how to run the build.
varve_add_variables() {
  local word path start='' names
  path=$(type -P -- "$1") && LC_ALL=C read -r -n 4 start <"$path"
  if [[ ${1##*/} == hipcc || ($start == $'\x7fELF' && ${1##*/} =~ $VARVE_COMPILER_NAMES) ]]; then
    names=(PATH LANG LANGUAGE CPATH {C,CPLUS,OBJC}_INCLUDE_PATH COMPILER_PATH SOURCE_DATE_EPOCH DEPENDENCIES_OUTPUT
      SUNPRO_DEPENDENCIES "${!LC_@}" "${!GCC_@}" "${!CCC_@}" "${!CC_@}" "${!CLANG_@}" "${!LLVM_@}" "${!LLD_@}" "${!LD_@}"
      "${!HIP@}" "${!HCC_@}" "${!HSA_@}" "${!ROCM_@}" "${!DEVICE_LIB_@}" "${!CUDA_@}" DEB_BUILD_OPTIONS BUILD_PATH_PREFIX_MAP
      "${!VARVE_GPU_@}")
  else
    mapfile -t names < <(compgen -e)
    settings+=("${varve_hidden[@]}")
  fi
  for word in "${names[@]}"; do
    case $word in
      _ | SHLVL | HOSTNAME | MAKEFLAGS | MFLAGS | MAKELEVEL | MAKE_TERM* | *JOBS | *_proxy | *_PROXY) ;;
      CMAKE_BUILD_PARALLEL_LEVEL | VARVE_SLOTS | KUBERNETES_* | HIP_TARGETS_FLAGS) ;;
      *) settings+=("$word=${!word-}") ;;
    esac
  done
}

# COMPILER ARGUMENT...: if this compiles one object that is in the cache, writes it and exits.
# Otherwise it sets 'trial' to the source of a trial of CMake's, and 'entry' and 'outputs' if the object may be kept.
varve_recall_command() {
  local word previous='' object='' rule='' lists='' source='' named='' settings=()
  for word; do
    case $previous in
      -o) object=$word ;;
      -MF) rule=$word ;;
      -c) source=$word ;;
    esac
    [[ $word != -MD && $word != -MMD ]] || lists=yes
    [[ ! $word =~ ^(/|[^-].*/)?([^-/][^/]*)\.(c|cc|cpp|cxx|C|S|cu|hip)$ ]] || named=${BASH_REMATCH[2]}.o
    previous=$word
  done
  # If this guess is wrong, the compile is seen to write another file, and is not kept.
  object=${object:-$named}
  # CMake's trial compiles differ only in random names, which matter to no program that ignores its own.
  if [[ $PWD =~ /CMakeFiles/(CMakeScratch/TryCompile-[^/]*|CMakeTmp)$ && -f $source ]] && ! grep -q _FILE "$source"; then
    trial=$source
  fi
  [[ $1 != -* && " $* " == *' -c '* && $object == *.o ]] || return 0
  [[ -z $lists ]] || rule=${rule:-${object%.o}.d}
  outputs=("$object" ${rule:+"$rule"})
  varve_may_keep "$@" || return 0
  # A split compile names its unit in its own way, and one GPU's job leaves the other GPUs' code out.
  settings+=("$hip" "${VARVE_ONLY_GPU-}")
  varve_add_variables "$1"
  varve_name_entry commands "${settings[@]}" "$@" || return 0
  ! varve_recall /dev/null "${outputs[@]}" '&1' '&2' '&3' 3>>"${CCACHE_STATSLOG:-/dev/null}" || exit 0
}

# STATUS COUNT...: passes on what a command printed into 'work', keeps its objects with what a hit will
# count as, and exits.
varve_finish_command() {
  local file
  [[ ! -s $work/out ]] || cat "$work/out"
  [[ ! -s $work/err ]] || cat "$work/err" >&2
  for file in "${outputs[@]}"; do
    [[ $1 == 0 && $file -nt $work/began ]] || entry=''
  done
  printf '%s\n' "${@:2}" >"$work/counts"
  cat "$work"/*.facts >"$work/all" 2>/dev/null && varve_remember "$work/all" "${outputs[@]}" "$work"/{out,err,counts}
  rm -rf "$work"
  exit "$1"
}

# Makes a folder for temporary files, as 'work'.
varve_make_work_folder() {
  work=$(mktemp -d /varve/ccache.d/tmp.XXXXXXXX) && : >"$work/began" && : >"$work/out"
}

# STEM GPU OUTPUT...: makes them by 'compile' and 'link', or takes them from the cache of that GPU or of
# the host. Diagnostics go to STEM.log. Fails with 1 if the compiler reported errors, and otherwise with 2.
varve_make_object() {
  local log=$1.log facts=$1.facts kind=gpu entry word settings=() status=0
  [[ $2 != host ]] || kind=host
  for word in SOURCE_DATE_EPOCH "${!LD_@}" "${!LLD_@}" "${!LLVM_@}" "${!CLANG_@}"; do
    settings+=("$word=${!word-}")
  done
  varve_name_entry "gpu/$2" "${settings[@]}" "${compile[@]/#$work\/*/}" "${link[@]/#$work\/*/}"
  if varve_recall "$facts" "${@:3}" "$log"; then
    varve_count "${kind}_hit"
    return
  fi
  varve_observe "$facts" "${compile[@]}" 2>"$log" || status=$?
  ((status == 0)) || return $((status == 1 ? 1 : 2))
  ((${#link[@]} == 0)) || varve_observe "$facts" "${link[@]}" 2>>"$log" || return 2
  varve_count "${kind}_miss"
  varve_remember "$facts" "${@:3}" "$log"
}

# Removes the objects that were used longest ago, until 5 GB are left, as ccache does with its own.
varve_trim_objects() {
  local size file total=0 folders=(/varve/ccache/{commands,gpu})
  [[ $(du -smc "${folders[@]}" 2>/dev/null) =~ ([0-9]+)[^0-9]*$ ]] && ((BASH_REMATCH[1] > 5000)) || return 0
  { find "${folders[@]}" -type f -printf '%T@ %s %p\n' 2>/dev/null || true; } | sort -rn | while read -r _ size file; do
    (((total += size) <= 5000000000)) || rm -f -- "$file"
  done
}
