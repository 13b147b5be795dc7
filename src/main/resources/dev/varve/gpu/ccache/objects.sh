# shellcheck shell=bash disable=SC2154 # hip.sh sets work, version, trial, compile, listing and link
# The cache of the objects that a HIP compile is split into.
#
# An object's key is its commands, and every file that they read. Clang lists those files anew for each
# look-up, so a new header that hides an old one is noticed. Where the commands and the source file have
# never been seen, there is nothing to look up, and the compile itself makes the list.

varve_count() { echo "varve_$1" >>"${CCACHE_STATSLOG:-/dev/null}"; }

# WORD...: prints those that decide an object, each ended by a NUL, without the names of temporary files.
varve_print_settings() {
  while (($#)); do
    case $1 in
      -o | -dependency-file | -MT) shift ;;
      "$work"/*) ;;
      *) printf '%s\0' "$1" ;;
    esac
    shift
  done
}

# Prints the digest of its input, without CMake's random names if this is a 'trial'.
varve_hash() {
  if [[ $trial ]]; then
    LC_ALL=C sed -E 's/(TryCompile-|cmTC_)[[:alnum:]]+/\1/g' | sha256sum
  else
    sha256sum
  fi
}

# FILE: whether a layer below brought it. Sources and mounts are older than the step too.
varve_is_from_below() {
  local real mount
  [[ $1 -ot /varve/ccache.d/ccache.began ]] && real=$(readlink -f -- "$1") || return
  while IFS='' read -r mount; do
    [[ -z $mount || $real/ != "$mount"/* ]] || return
  done <<<"${VARVE_MOUNTS-/src}"
}

# PROGRAM...: prints a digest of each, and of the libraries that it loads. That is worked out once in a
# step. For files of the layers below, the cache remembers it.
varve_program_digest() {
  local program known kept files word draft=/varve/ccache.d/digest.$BASHPID digest
  for program; do
    known=/varve/ccache.d/program${program//\//:}
    if [[ ! -s $known ]]; then
      files=("$program") kept=${VARVE_BELOW:+yes}
      for word in $(ldd -- "$program" 2>/dev/null); do
        [[ $word != /* || ! -f $word ]] || files+=("$word")
      done
      for word in "${files[@]}"; do
        varve_is_from_below "$word" || kept=''
      done
      [[ -z $kept ]] || kept=$CCACHE_DIR/programs/$({ echo "$VARVE_BELOW" && stat -Lc '%n %s %Y' -- "${files[@]}"; } | sha256sum | cut -c-64)
      if [[ ! -s $kept ]] || ! cp -- "$kept" "$draft"; then
        (set -o pipefail && sha256sum -- "${files[@]}" | sha256sum) >"$draft" || return
        [[ -z $kept ]] || { mkdir -p "${kept%/*}" && cp "$draft" "$kept.$BASHPID" && mv "$kept.$BASHPID" "$kept"; }
      fi
      mv "$draft" "$known" || return
    fi
    read -r digest <"$known" && echo "$digest" || return
  done
}

# FILE...: succeeds unless it is sure that this text has the assembler read no file, which no list of
# dependencies would name. A string may be pieced together anywhere.
varve_assembler_reads() {
  local s='("[[:space:]]*")*'
  LC_ALL=C grep -qaizE -- "\\.${s}i${s}n${s}c${s}(b${s}i${s}n|l${s}u${s}d${s}e${s}([[:space:]]|\\\\t)*${s}\\\\?\")" "$@"
  (($? != 1))
}

# SETTINGS: prints the key of 'compile' and 'link', with the files that they name: the source, device
# libraries, precompiled headers and the like. It leaves their words in that file.
varve_command_key() (
  set -o pipefail
  local word files=()
  varve_print_settings "${compile[@]:1}" "${link[@]:1}" >"$1"
  while IFS='' read -r -d '' word; do
    [[ ! -f $word ]] || files+=("$word")
    [[ $word != *=* || ! -f ${word##*=} ]] || files+=("${word##*=}")
  done <"$1"
  {
    varve_program_digest "${compile[0]}" "${link[@]:0:1}" || exit
    echo "3 $version $PWD ${SOURCE_DATE_EPOCH-}" && cat "$1" && sha256sum -- "${files[@]}"
  } | varve_hash
)

# FILE...: whether 'listing' reads nothing else, and not the clock. Macros may spell a directive of the
# assembler, so where the project's own files have assembly, the preprocessor's output is searched.
varve_is_decided_by() {
  local file own=() words=() word
  [[ ${SOURCE_DATE_EPOCH-} ]] || ! LC_ALL=C grep -qaE '__(DATE|TIME|TIMESTAMP)__' -- "$@" || return
  ! varve_assembler_reads "$@" || return
  for file; do
    [[ $file == /usr/* || $file == /opt/rocm* ]] || own+=("$file")
  done
  LC_ALL=C grep -qaiE 'asm|incbin' -- "${own[@]}" /dev/null || return 0
  for word in "${listing[@]}"; do
    [[ $word != -emit-obj && $word != -emit-llvm-bc ]] || word=-E
    words+=("$word")
  done
  "${words[@]}" -P -o "$work/expanded.$BASHPID" && ! varve_assembler_reads "$work/expanded.$BASHPID"
}

# COMMAND_KEY SETTINGS LIST: prints the key of an object that reads the files in a rule of make's. With
# 'unseen', it fails if those do not decide the object.
varve_object_key() (
  set -o pipefail
  local files
  # shellcheck disable=SC2162 # backslashes escape and continue as they do for make
  read -a files <"$3" || exit
  while [[ ${files[0]-:} != *: ]]; do files=("${files[@]:1}"); done
  files=("${files[@]:1}")
  files=("${files[@]//\$\$/\$}")
  ((${#files[@]})) || exit
  [[ -z ${unseen-} ]] || varve_is_decided_by "$2" "${files[@]}" || exit
  { echo "$1" && sha256sum -- "${files[@]}"; } | varve_hash
)

# ENTRY RESULT LOG: copies an object and its diagnostics out of the cache, if they are there and whole.
varve_load_object() {
  [[ -f $1.sum ]] && cp "$1.o" "$2" && cp "$1.log" "$3" &&
    [[ $(cat - "$2" "$3" <<<"${1##*/}" | sha256sum) == "$(<"$1.sum")" ]] && touch "$1".{o,log,sum}
}

# ENTRY RESULT LOG
varve_save_object() {
  mkdir -p "${1%/*}" && cp "$2" "$1.o" && cp "$3" "$1.log" && cat - "$2" "$3" <<<"${1##*/}" | sha256sum >"$1.sum"
}

# WORD...: runs a job's preprocessor alone, for the list of files that it writes.
varve_scan() {
  local word words=()
  for word; do
    [[ $word != -emit-obj && $word != -emit-llvm-bc ]] || word=-Eonly
    words+=("$word")
  done
  "${words[@]}" 2>/dev/null
}

# STEM GPU RESULT: makes RESULT by 'listing', which is 'compile' with STEM.d as its list, and by 'link'.
# Or it takes it from the cache of that GPU or of the host. Diagnostics go to STEM.log. Fails with 1 if the
# compiler reported errors, and otherwise with 2.
varve_make_object() {
  local log=$1.log settings=$1.settings list=$1.d folder=$CCACHE_DIR/gpu/$2 result=$3
  local kind=gpu command seen key status=0
  [[ $2 != host ]] || kind=host
  command=$(varve_command_key "$settings") || return 2
  seen=$folder/${command%% *}.seen
  if [[ -f $seen ]] && varve_scan "${listing[@]}" && key=$(varve_object_key "$command" "$settings" "$list") &&
    varve_load_object "$folder/${key%% *}" "$result" "$log"; then
    : >"$seen"
    varve_count "${kind}_hit"
    return
  fi 2>/dev/null
  "${listing[@]}" 2>"$log" || status=$?
  ((status == 0)) || return $((status == 1 ? 1 : 2))
  ((${#link[@]} == 0)) || "${link[@]}" 2>>"$log" || return 2
  varve_count "${kind}_miss"
  if key=$(unseen=yes varve_object_key "$command" "$settings" "$list") && varve_save_object "$folder/${key%% *}" "$result" "$log"; then
    : >"$seen"
  fi 2>/dev/null
  return 0
}

# Removes the objects that were used longest ago, until 5 GB are left, as ccache does with its own.
varve_trim_objects() {
  local size file total=0
  [[ -d $CCACHE_DIR/gpu ]] || return 0
  [[ $(du -sm "$CCACHE_DIR/gpu") =~ ^[0-9]+ ]] && ((BASH_REMATCH[0] > 5000)) || return 0
  find "$CCACHE_DIR/gpu" -type f -printf '%T@ %s %p\n' | sort -rn | while read -r _ size file; do
    (((total += size) <= 5000000000)) || rm -f -- "$file"
  done
}
