# shellcheck shell=bash disable=SC2154 # hip.sh sets work, version, trial, compile, listing and link
# The cache of the parts of HIP compiles.
#
# A part's key is its commands, and every file that they read. Clang lists those files anew for each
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

# PROGRAM: prints its digest, which is worked out once in a step.
varve_program_digest() {
  local known=/varve/ccache.d/program${1//\//:} draft=$work/digest.$BASHPID digest
  [[ -s $known ]] || { sha256sum <"$1" >"$draft" && mv "$draft" "$known"; } || return
  read -r digest <"$known" && echo "$digest"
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
    for word in "${compile[0]}" "${link[@]:0:1}"; do varve_program_digest "$word" || exit; done
    echo "2 $version $PWD" && cat "$1" && sha256sum -- "${files[@]}"
  } | varve_hash
)

# COMMAND_KEY SETTINGS LIST: prints the key of a part that reads the files in a rule of make's. Fails if
# it also has the assembler read files, which no list names.
varve_part_key() (
  set -o pipefail
  local files
  # shellcheck disable=SC2162 # backslashes escape and continue as they do for make
  read -a files <"$3" || exit
  while [[ ${files[0]-:} != *: ]]; do files=("${files[@]:1}"); done
  files=("${files[@]:1}")
  files=("${files[@]//\$\$/\$}")
  ((${#files[@]})) && ! LC_ALL=C grep -qaE '\.incbin|\.include[[:space:]]*\\"' -- "$2" "${files[@]}" || exit
  { echo "$1" && sha256sum -- "${files[@]}"; } | varve_hash
)

# ENTRY RESULT LOG: copies a part and its diagnostics out of the cache, if they are there and whole.
varve_load_part() {
  [[ -f $1.sum ]] && cp "$1.o" "$2" && cp "$1.log" "$3" &&
    [[ $(cat - "$2" "$3" <<<"${1##*/}" | sha256sum) == "$(<"$1.sum")" ]] && touch "$1".{o,log,sum}
}

# ENTRY RESULT LOG
varve_save_part() {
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

# STEM PART RESULT: makes RESULT by 'listing', which is 'compile' with STEM.d as its list, and by 'link'.
# Or it takes it from the cache of that GPU or of the host. Diagnostics go to STEM.log. Fails with 1 if the
# compiler reported errors, and otherwise with 2.
varve_make_part() {
  local log=$1.log settings=$1.settings list=$1.d folder=$CCACHE_DIR/gpu/$2 result=$3
  local kind=gpu command seen key status=0
  [[ $2 != host ]] || kind=host
  command=$(varve_command_key "$settings") || return 2
  seen=$folder/${command%% *}.seen
  if [[ -f $seen ]] && varve_scan "${listing[@]}" && key=$(varve_part_key "$command" "$settings" "$list") &&
    varve_load_part "$folder/${key%% *}" "$result" "$log"; then
    : >"$seen"
    varve_count "${kind}_hit"
    return
  fi 2>/dev/null
  "${listing[@]}" 2>"$log" || status=$?
  ((status == 0)) || return $((status == 1 ? 1 : 2))
  ((${#link[@]} == 0)) || "${link[@]}" 2>>"$log" || return 2
  varve_count "${kind}_miss"
  if key=$(varve_part_key "$command" "$settings" "$list") && varve_save_part "$folder/${key%% *}" "$result" "$log"; then
    : >"$seen"
  fi 2>/dev/null
  return 0
}

# Removes the parts that were used longest ago, until 5 GB are left, as ccache does with its own.
varve_trim_parts() {
  local size file total=0
  [[ -d $CCACHE_DIR/gpu ]] || return 0
  [[ $(du -sm "$CCACHE_DIR/gpu") =~ ^[0-9]+ ]] && ((BASH_REMATCH[0] > 5000)) || return 0
  find "$CCACHE_DIR/gpu" -type f -printf '%T@ %s %p\n' | sort -rn | while read -r _ size file; do
    (((total += size) <= 5000000000)) || rm -f -- "$file"
  done
}
