# shellcheck shell=bash
# Sets up the step of a layer that has 'ccache'. A hit must give what the compiler would have given.

# COMPILER: sets 'digest' to one to know it by. Its own file does not say enough: gcc, hipcc and amdclang
# stand in front of other programs, take flags from variables, and link device libraries. Every compile
# asks, so finding the answer again starts no process.
varve_compiler_digest() {
  local settings='' question known=/varve/ccache.d/compilers.known language plan word
  for word in "${!DEVICE_LIB_@}" "${!HCC_@}" "${!HIPCC_@}" "${!HIP_@}" "${!ROCM_@}"; do
    [[ $word == HIP_TARGETS_FLAGS ]] || settings+="$word=${!word} "
  done
  printf -v question %q "$settings$PATH $1"
  while read -r digest word; do
    [[ $word != "$question" ]] || return 0
  done <$known
  plan=$(
    cd / && for language in c c++ hip 'hip --offload-arch=gfx90a'; do
      # shellcheck disable=SC2086 # the last holds an option too
      "$1" -### -fsyntax-only -x $language /dev/null 2>&1 </dev/null
    done
  )
  digest=$(
    {
      echo "$settings $plan"
      tr -s '" ' '\n' <<<"$1 $(type -P as) $plan" | sort -u | while read -r word; do
        [[ $word != /* || ! -f $word ]] || varve_program_digest "$word"
      done
    } | sha256sum | cut -c-64
  )
  echo "$digest $question" >>$known
}

# Runs in place of ccache, and of a compiler in VARVE_COMPILERS.
varve_launch() {
  local compiler digest word previous='' arguments=()
  [[ $0 == */ccache ]] || set -- "${0##*/}" "$@"
  PATH=${PATH//"/varve/ccache.d/compilers:"/}
  set -- "${1#/varve/ccache.d/compilers/}" "${@:2}"
  if [[ $1 != -* && ${HIP_TARGETS_FLAGS-}${VARVE_LINE-} ]]; then
    # hipcc may come through here, and then again with the Clang that it calls.
    [[ -z ${VARVE_LAUNCHED-} ]] || exec "$@"
    export VARVE_LAUNCHED=1
    [[ ${CCACHE_DISABLE-} ]] || varve_split "$@"
    [[ -z ${VARVE_SLOTS-} ]] || varve_take_slot
  fi
  [[ -e /varve/ccache.d/ccache ]] || exec "$@"
  # ccache does not hash what plain assembly includes, and changes the command that a compiler would record.
  [[ $1 == -* || ! " $* " =~ \.s\ |-[fg]record-(command-line|gcc-switches) ]] || exec "$@"
  for word; do
    # Some versions of ccache drop -Xarch_host and its argument, unless told to leave them alone.
    [[ $word != -Xarch_* && $previous != -Xarch_* ]] || arguments+=(--ccache-skip)
    arguments+=("$word")
    previous=$word
  done
  if [[ ${CCACHE_COMPILERCHECK-} == content ]] && compiler=$(type -P -- "${arguments[0]}"); then
    [[ $compiler == /* ]] || compiler=$PWD/$compiler
    varve_compiler_digest "$compiler"
    CCACHE_COMPILERCHECK=string:$digest
    # Clang names a HIP unit's symbols by a hash of all its arguments, and ccache ignores some.
    if [[ $compiler == */hipcc || $* == *--offload-arch* ]]; then
      CCACHE_COMPILERCHECK+=$(sha256sum <<<"$PWD $*" | cut -c-64)
    fi
  fi
  exec /varve/ccache.d/ccache "${arguments[@]}"
}

# PREPROCESSOR ARGUMENT...: runs it for ccache, which compiles without its cache if this fails.
varve_preprocess() {
  local output=/varve/ccache.d/expanded.$$ word previous='' named='' status=0
  for word; do
    [[ $previous != -o ]] || named=$word
    previous=$word
  done
  "$@" >"$output" || status=$?
  ((status)) || ! varve_assembler_reads "$output" ${named:+"$named"} || status=1
  cat "$output" && rm "$output" && return "$status"
}

# Puts varve_launch in front of ccache, or does without if the container has none.
varve_use_ccache() {
  local folder=/varve/ccache.d name
  PATH=${PATH#"$folder/launcher:"}
  if ! name=$(type -P ccache) && [[ -z ${VARVE_LINE-} ]]; then
    unset CMAKE_{C,CXX,HIP}_COMPILER_LAUNCHER
    echo not_installed >>"${CCACHE_STATSLOG:-/dev/null}"
    return
  fi
  mkdir -p $folder/{compilers,launcher}
  [[ -z $name ]] || ln -sf "$name" $folder/ccache
  : >$folder/compilers.known
  [[ -e $folder/ccache.began ]] || : >$folder/ccache.began
  # shellcheck disable=SC2046 # each name is a word
  printf '#!%s\n%s\nvarve_launch "$@"\n' "$BASH" "$(declare -f $(compgen -A function varve_))" \
    >$folder/launcher/ccache
  printf '#!%s\n%s\nvarve_preprocess "$@"\n' "$BASH" "$(declare -f varve_preprocess varve_assembler_reads)" >$folder/preprocess
  chmod +x $folder/launcher/ccache $folder/preprocess
  for name in $(compgen -c | grep -E '^(x86_64-.*-|amd)?(cc|gcc|hipcc|[cg]\+\+|clang|clang\+\+)(-[0-9]+)?$' | sort -u); do
    ln -sf ../launcher/ccache "$folder/compilers/$name"
  done
  [[ ! -e $folder/ccache ]] || PATH=$folder/launcher:$PATH
  if [[ ${HIP_TARGETS_FLAGS-}${VARVE_LINE-} ]]; then
    varve_trim_objects
    if type -P flock >/dev/null; then export VARVE_SLOTS=${VARVE_SLOTS:-${JOBS:-1}}; else unset VARVE_SLOTS; fi
  fi
  # The direct mode would not notice a new header that hides an old one.
  export CCACHE_NODIRECT=1 CCACHE_PREFIX_CPP=$folder/preprocess VARVE_COMPILERS=$folder/compilers
}

# COMMAND...: runs a line of a Dockerfile. Its HIP code is cached even if the image has no ccache.
varve_cache_line() {
  local folder
  if [[ $VARVE_LINE == compiles ]] && folder=$(varve_clang_folder); then
    export HIP_CLANG_PATH=$folder
  fi
  exec "$@"
}

if [[ ${CCACHE_DIR-} == /varve/ccache ]]; then
  varve_use_ccache
fi
