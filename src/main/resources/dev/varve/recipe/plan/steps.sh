# shellcheck shell=bash
# The functions that a layer's script calls. JOBS and LINK_JOBS come from the environment.

varve_fail() {
  printf 'varve: %s\n' "$1" >&2
  exit 1
}

varve_require() {
  command -v -- "$1" >/dev/null ||
    varve_fail "$1 is not in this layer's container; add it to build-packages, or to a layer that this one needs"
}

# What 'make' is in a script.
varve_make() (
  # Few makefiles can install or clean in parallel, so those take the script's own -j alone.
  if [[ $* =~ install|clean && ${MAKEFLAGS:-} == "-j${JOBS:-}" ]]; then
    MAKEFLAGS=''
  fi
  local folder
  if [[ ${VARVE_COMPILERS-} && ${HIP_TARGETS_FLAGS-} ]] && folder=$(varve_clang_folder); then
    export HIP_CLANG_PATH=$folder
  fi
  exec make "$@"
)

# Runs the script on standard input, from a file so that bash's errors have line numbers.
varve_run() {
  cat >/varve/run
  local prelude=''
  if type -P make >/dev/null; then
    prelude="$(declare -f varve_make varve_clang_folder);"' make() { varve_make "$@"; };'
  fi
  (
    cd /src || exit
    if [[ ${VARVE_COMPILERS-} ]] && varve_takes_hook bash; then
      export LD_PRELOAD=/varve/ccache.d/hook.so
    fi
    exec bash -euo pipefail -c "$prelude source /varve/run" /varve/run </dev/null
  )
}

# FOLDER COMMAND...: a command that names a file in FOLDER runs that file.
varve_in() (
  cd -- "$1" || exit
  local command=$2
  shift 2
  if [[ $command != /* && -f $command ]]; then
    command=./$command
  fi
  exec "$command" "$@"
)

# FILE STRIP FOLDER
varve_patch() {
  varve_require patch
  patch --batch --forward --no-backup-if-mismatch --strip="$2" --directory="$3" --input="$1" ||
    varve_fail "the patch ${1#/varve/patches/*-} does not apply"
}

# PATTERN OLD NEW
varve_edit() (
  cd /src || exit
  shopt -s nullglob globstar dotglob
  local IFS='' file text edited=''
  for file in $1; do
    [[ -f $file ]] || continue
    # A NUL ends the read early and with success: that file is not text.
    read -r -d '' text <"$file" && continue
    [[ $text == *"$2"* ]] || continue
    printf '%s' "${text//"$2"/"$3"}" >"$file"
    edited=yes
  done
  [[ $edited ]] || varve_fail "an edit matched nothing: no file '$1' holds '$2'"
)

# PROGRAM SOURCE BUILD GENERATOR OPTION...
varve_cmake_configure() {
  local program=$1 source=$2 build=$3 generator=$4
  shift 4
  varve_require "$program"
  if [[ ${generator:-${CMAKE_GENERATOR:-}} == Ninja* ]]; then
    set -- "-DCMAKE_JOB_POOLS=varve_compile=$JOBS;varve_link=$LINK_JOBS" \
      -DCMAKE_JOB_POOL_COMPILE=varve_compile -DCMAKE_JOB_POOL_LINK=varve_link "$@"
  fi
  # A build tree in a cache mount keeps its objects, but must forget earlier options and compilers.
  rm -rf -- "$build/CMakeCache.txt" "$build"/CMakeFiles/[0-9]*.[0-9]*/
  varve_cmake "$program" -S "$source" -B "$build" ${generator:+-G "$generator"} "$@" 2>&1 | varve_warn_of_unused
}

# Passes CMake's output on, and warns of those of the user's own options that it did not use.
varve_warn_of_unused() {
  local line name listing=''
  while IFS='' read -r line || [[ $line ]]; do
    printf '%s\n' "$line"
    name=${line#    }
    if [[ $line == *'variables were not used by the project'* ]]; then
      listing=yes
    elif [[ $listing && $name && " ${VARVE_CMAKE_OPTIONS-} " == *" $name "* ]]; then
      echo "varve: warning: the project does not use the cmake option $name; check its spelling"
    fi
  done
}

# PROGRAM BUILD TARGET...
varve_cmake_build() {
  local program=$1 build=$2
  shift 2
  "$program" --build "$build" --parallel "$JOBS" ${1:+--target} "$@"
}

# PROGRAM BUILD. CMake skips a file whose installed twin has the same time, as every file has here.
varve_cmake_install() {
  CMAKE_INSTALL_ALWAYS=1 "$1" --install "$2"
}

# SOURCE CONFIGURE OPTION...
varve_autotools() (
  varve_in "$@"
  # Only now, since the paths that configure finds may be installed.
  PATH=${VARVE_COMPILERS:+$VARVE_COMPILERS:}$PATH
  make -C "$1" -j"$JOBS"
  make -C "$1" -j1 install
)
