# shellcheck shell=bash disable=SC2034 # objects.sh reads outputs
# Sets up the step of a layer that has 'ccache'. A hit must give what the compiler would have given.

# COMPILER SETTINGS: prints a digest to know it by. Its own file does not say enough: gcc, hipcc and amdclang
# stand in front of other programs, take flags from variables, and link device libraries.
varve_identify_compiler() {
  local plan language program word files
  plan=$(
    cd / && for language in c c++ hip 'hip --offload-arch=gfx90a'; do
      # shellcheck disable=SC2086 # the last holds an option too
      "$1" -### -fsyntax-only -x $language /dev/null 2>&1 </dev/null
    done
  )
  {
    echo "$2 $plan"
    tr -s '" ' '\n' <<<"$1 $(type -P as) $plan" | sort -u | while read -r program; do
      [[ $program == /* && -f $program ]] || continue
      files=("$program")
      for word in $(ldd -- "$program" 2>/dev/null); do
        [[ $word != /* || ! -f $word ]] || files+=("$word")
      done
      sha256sum -- "${files[@]}" | sha256sum
    done
  } | sha256sum | cut -c-64
}

# COMPILER: sets 'known' to a file with its digest, which is worked out once in a step.
varve_know_compiler() {
  local settings='' word
  for word in "${!CCC_@}" "${!DEVICE_LIB_@}" "${!HCC_@}" "${!HIPCC_@}" "${!HIP_@}" "${!ROCM_@}"; do
    [[ $word == HIP_TARGETS_FLAGS ]] || settings+="$word=${!word} "
  done
  word=$(varve_hash <<<"$settings$PATH ${LD_LIBRARY_PATH-} $1")
  known=/varve/ccache.d/compiler.${word:0:64}
  [[ $known -nt $1 ]] || { varve_identify_compiler "$1" "$settings" >"$known.$$" && mv "$known.$$" "$known"; }
}

# ARGUMENT...: becomes ccache, which can only go by what the preprocessor gives.
varve_run_ccache() {
  local compiler known word previous='' command=(/varve/ccache.d/ccache)
  [[ -e /varve/ccache.d/ccache ]] || exec "$@"
  # It does not hash modules or what plain assembly includes, and changes the command that a compiler would record.
  [[ $1 == -* || ! " $* " =~ \.s\ |module|modmap|-[fg]record-(command-line|gcc-switches) ]] || exec "$@"
  for word; do
    # Some versions of ccache drop -Xarch_host and its argument, unless told to leave them alone.
    [[ $word != -Xarch_* && $previous != -Xarch_* ]] || command+=(--ccache-skip)
    command+=("$word")
    previous=$word
  done
  if [[ ${CCACHE_COMPILERCHECK-} == content ]] && compiler=$(type -P -- "$1"); then
    [[ $compiler == /* ]] || compiler=$PWD/$compiler
    varve_know_compiler "$compiler" || exec "$@"
    read -r word <"$known" || exec "$@"
    CCACHE_COMPILERCHECK=string:$word
    # Clang names a HIP unit's symbols by a hash of all its arguments, and ccache ignores some.
    if [[ $compiler == */hipcc || $* == *--offload-arch* ]]; then
      CCACHE_COMPILERCHECK+=$(sha256sum <<<"$PWD $*" | cut -c-64)
    fi
  fi
  exec "${command[@]}"
}

# Runs in place of ccache, and of a compiler in VARVE_COMPILERS. What objects.sh lacks is compiled, by hip.sh
# or whole. ccache knows only some of a compile's inputs and outputs, so it gets none that can be observed.
varve_launch() {
  local work trial='' entry='' outputs=() counts=() cuid='' status=0 hip=''
  # Each bash that is observed would look at it.
  unset OLDPWD
  [[ $0 == */ccache ]] || set -- "${0##*/}" "$@"
  PATH=${PATH//"/varve/ccache.d/compilers:"/}
  set -- "${1#/varve/ccache.d/compilers/}" "${@:2}"
  if [[ ${VARVE_LINE-} ]]; then
    # A Dockerfile's own settings for ccache belong in its image.
    [[ $1 != -* ]] || exec /varve/ccache.d/ccache "$@"
    export CCACHE_DIR=/varve/ccache
  fi
  if [[ $1 != -* && ${HIP_TARGETS_FLAGS-}${VARVE_LINE-} ]]; then
    # hipcc may come through here, and then again with the Clang that it calls.
    [[ -z ${VARVE_LAUNCHED-} ]] || exec "$@"
    export VARVE_LAUNCHED=1
    hip=yes
  fi
  varve_recall_command "$@"
  if [[ $hip ]]; then
    [[ ${CCACHE_DISABLE-} ]] || varve_split "$@"
    set -- "$@" ${cuid:+"$cuid"}
    [[ -z ${VARVE_SLOTS-} ]] || varve_take_slot
  fi
  [[ $1 != -* && ${VARVE_OBSERVES-} && -z ${CCACHE_RECACHE-}${CCACHE_READONLY-}${CCACHE_PREFIX-} ]] || varve_run_ccache "$@"
  # The compiler's name may be a link to ccache.
  export CCACHE_DISABLE=1
  { [[ $entry ]] && varve_make_work_folder; } || exec "$@"
  varve_observe_whole "$@"
  echo cache_miss >>"${CCACHE_STATSLOG:-/dev/null}"
  varve_finish_command "$status" "${counts[@]}" direct_cache_hit
}

# FILE...: succeeds unless it is sure that this text has the assembler read no file, which ccache would
# not notice. A string may be pieced together anywhere.
varve_assembler_reads() {
  local s='("[[:space:]]*")*'
  LC_ALL=C grep -qaizE -- "\\.${s}i${s}n${s}c${s}(b${s}i${s}n|l${s}u${s}d${s}e${s}([[:space:]]|\\\\t)*${s}\\\\?\")" "$@"
  (($? != 1))
}

# PREPROCESSOR ARGUMENT...: runs it for ccache, which compiles without its cache if this fails.
varve_preprocess() {
  local output=/varve/ccache.d/tmp.expanded.$$ word previous='' named='' status=0
  for word; do
    [[ $previous != -o ]] || named=$word
    previous=$word
  done
  "$@" >"$output" || status=$?
  ((status)) || ! varve_assembler_reads "$output" ${named:+"$named"} || status=1
  cat "$output" && rm "$output" && return "$status"
}

# FUNCTION ARGUMENT...: calls it with variables of its own in place of the exported ones that it could
# overwrite. The programs that it starts still get those, which 'varve_hidden' lists.
varve_keep_variables() {
  local varve_name varve_hidden=()
  for varve_name in $(compgen -e -X '![[:lower:]]*'); do
    [[ $varve_name != *_proxy ]] || continue
    varve_hidden+=("$varve_name=${!varve_name}")
    local +x "$varve_name="
  done
  "$@"
}

# PATH FUNCTION HELPER...: writes a program that calls the function.
varve_write_program() {
  printf '#!%s\n%s\n%s\nvarve_keep_variables %s "$@"\n' "$BASH" "$(declare -p VARVE_COMPILER_NAMES)" \
    "$(declare -f varve_keep_variables "${@:2}")" "$2" >"$1"
  chmod +x "$1"
}

# Puts varve_launch in front of ccache, or does without if the container has none.
varve_use_ccache() {
  local folder=/varve/ccache.d name functions VARVE_COMPILER_NAMES='^(x86_64-.*-|amd)?(cc|gcc|hipcc|[cg]\+\+|clang|clang\+\+)(-[0-9]+)?$'
  PATH=${PATH#"$folder/launcher:"}
  if ! name=$(type -P ccache) && [[ -z ${VARVE_LINE-} ]]; then
    unset CMAKE_{C,CXX,HIP}_COMPILER_LAUNCHER
    echo not_installed >>"${CCACHE_STATSLOG:-/dev/null}"
    return
  fi
  mkdir -p $folder/{compilers,launcher}
  [[ -z $name ]] || ln -sf "$name" $folder/ccache
  rm -f $folder/{compiler.*,tmp.facts}
  unset VARVE_OBSERVES
  if { /.varve/toolbox observe $folder/tmp.facts /.varve/toolbox is_empty / && /.varve/toolbox facts_hold $folder/tmp.facts; } 2>/dev/null; then
    export VARVE_OBSERVES=1
    varve_prepare_cmake
  fi
  mapfile -t functions < <(compgen -A function varve_)
  varve_write_program $folder/launcher/ccache varve_launch "${functions[@]}"
  varve_write_program $folder/link varve_link "${functions[@]}"
  varve_write_program $folder/preprocess varve_preprocess varve_assembler_reads
  for name in $(compgen -c | grep -E "$VARVE_COMPILER_NAMES" | sort -u); do
    ln -sf ../launcher/ccache "$folder/compilers/$name"
  done
  [[ ! -e $folder/ccache ]] || PATH=$folder/launcher:$PATH
  varve_trim_objects
  if [[ ${HIP_TARGETS_FLAGS-}${VARVE_LINE-} ]]; then
    if type -P flock >/dev/null; then export VARVE_SLOTS=${VARVE_SLOTS:-${JOBS:-1}}; else unset VARVE_SLOTS; fi
  fi
  # ccache's own direct mode would not notice a new header that hides an old one.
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

if [[ ${CCACHE_DIR-} == /varve/ccache || ${VARVE_LINE-} ]]; then
  varve_use_ccache
fi
