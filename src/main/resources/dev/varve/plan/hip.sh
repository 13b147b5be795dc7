# shellcheck shell=bash
# Compiles a HIP file as one part for each GPU and one for the host, each cached apart.
#
# Clang's driver says, with -###, which programs it would run: a compiler and a linker for each GPU, the
# bundler, and a compiler for the host. Those very commands are run here, so the object is the same.

# Waits until fewer than JOBS compilers run. The descriptor in 'slot' then holds one place.
varve_take_slot() {
  local turn=$RANDOM round=0 wait
  while ((++round)); do
    exec {slot}>"/varve/ccache.d/slot.$(((turn + round) % VARVE_SLOTS))"
    wait=(--nonblock)
    ((round % (VARVE_SLOTS + 1))) || wait=(--wait 0.1)
    if flock "${wait[@]}" "$slot"; then return; fi
    exec {slot}>&-
  done
}

varve_count() { echo "varve_$1" >>"${CCACHE_STATSLOG:-/dev/null}"; }

# LINE: sets 'job' to the words of a line of the plan, with the unit id 'cuid' if there is one, and
# 'output' to the word after -o.
varve_read_job() {
  local index
  # The driver escapes all else that is special between double quotes.
  eval "job=(${1//\`/\\\`})"
  for index in "${!job[@]}"; do
    case ${job[index]} in
      -o) output=${job[index + 1]} ;;
      -cuid=*) job[index]=${cuid:-${job[index]}} ;;
    esac
  done
}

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

# PROGRAM: prints its digest, which is worked out once in a step.
varve_program_digest() {
  local known=/varve/ccache.d/program${1//\//:} draft=$work/digest.$BASHPID
  [[ -s $known ]] || { sha256sum <"$1" >"$draft" && mv "$draft" "$known"; } || return
  echo "$(<"$known")"
}

# NAME: prints the key of the commands in 'compile' and 'link'. It has the text as this pass preprocesses
# it, and the files behind that, whose columns reach debug information and warnings. Fails with 2 if the
# part reads what no key can know. Call it in a subshell.
varve_part_key() {
  local text=$work/$1.i index word preprocess=("${compile[@]}") files=()
  for index in "${!compile[@]}"; do
    case ${compile[index]} in
      -emit-obj | -emit-llvm-bc) preprocess[index]=-E ;;
      -o) preprocess[index + 1]=$text ;;
    esac
  done
  "${preprocess[@]}" 2>/dev/null || return 1
  varve_print_settings "${compile[@]:1}" "${link[@]:1}" >"$text.settings"
  # Device libraries, precompiled headers, profiles and the like.
  while IFS='' read -r -d '' word; do
    [[ ! -f ${word##*=} ]] || files+=("${word##*=}")
  done <"$text.settings"
  while IFS='' read -r word; do
    [[ $word == '# 1 "'* ]] || return 2
    printf -v word %b "${word:5:-1}"
    [[ ! -f $word ]] || files+=("$word")
  done < <(LC_ALL=C grep -aoE '^# 1 ".*"|\.inc(bin|lude)[[:space:]]*\\"' "$text")
  for word in "${compile[0]}" "${link[@]:0:1}"; do
    varve_program_digest "$word" >>"$text.settings" || return 1
  done
  set -o pipefail
  cat -- - "$text.settings" "$text" "${files[@]}" <<<"1 $version $PWD" | sha256sum && rm "$text"
}

# NAME FOLDER RESULT KEY: makes RESULT by 'compile' and 'link', or takes it from a folder of the
# cache. Diagnostics go to NAME.log. Fails with 1 if the compiler reported errors, and otherwise with 2.
varve_make_part() {
  local log=$work/$1.log folder=$CCACHE_DIR/gpu/$2 result=$3 key=$4 kind=gpu entry status=0
  [[ $2 != host ]] || kind=host
  entry=$folder/${key%% *}
  if [[ $key && -f $entry.sum ]] && cp "$entry.o" "$result" 2>/dev/null && cp "$entry.log" "$log" 2>/dev/null &&
    [[ $(cat - "$result" "$log" <<<"$key" | sha256sum) == "$(<"$entry.sum")" ]]; then
    touch "$entry".{o,log,sum}
    varve_count "${kind}_hit"
    return
  fi
  "${compile[@]}" 2>"$log" || status=$?
  ((status == 0)) || return $((status == 1 ? 1 : 2))
  ((${#link[@]} == 0)) || "${link[@]}" 2>>"$log" || return 2
  varve_count "${kind}_miss"
  if [[ $key && ($kind == gpu || -z ${VARVE_ONLY_GPU-}) ]]; then
    mkdir -p "$folder" && cp "$result" "$entry.o" && cp "$log" "$entry.log" &&
      cat - "$result" "$log" <<<"$key" | sha256sum >"$entry.sum"
  fi 2>/dev/null
  return 0
}

# INDEX: makes the code object of the GPU whose two jobs begin there, and notes how that went.
varve_make_gpu_part() {
  local compile=() link=() index gpu key status=0
  varve_read_job "${jobs[$1]}"
  for ((index = 0; index < ${#job[@]}; index++)); do
    case ${job[index]} in
      -target-cpu) gpu=${job[index + 1]} ;;&
      # The host's pass writes that file last, over whatever the others wrote.
      -dependency-file) ((++index)) ;;
      *) compile+=("${job[index]}") ;;
    esac
  done
  varve_read_job "${jobs[$1 + 1]}"
  link=("${job[@]}")
  if [[ ${VARVE_ONLY_GPU:-$gpu} == "$gpu" ]]; then
    key=$(varve_part_key "$1") || (($? == 2)) || status=2
    ((status)) || varve_make_part "$1" "$gpu" "$output" "$key" || status=$?
  else
    touch "$output" "$work/$1.log"
  fi
  echo "$status" >"$work/$1.status"
  ((status == 0)) || : >"$work/failed"
}

# Whether 'jobs' make one object from one file, in the usual way, and write nothing else.
varve_is_splittable() {
  local count=${#jobs[@]} index
  local unusual='"-(split-dwarf|ftime-|opt-record|serialize-diag|coverage-(notes|data)|stack-usage|fmodule|fgpu-rdc'
  unusual+='|fdump-|fplugin|save-temps|stats-file|diagnostic-log|header-include|(load|v|H|P|dM|dD|dI)")'
  ((count >= 4 && count % 2 == 0)) && [[ ! ${jobs[*]} =~ $unusual ]] || return
  for ((index = 0; index < count - 2; index += 2)); do
    [[ ${jobs[index]} == *'"-fcuda-is-device"'*"\"-o\" \"$work/"* && ${jobs[index + 1]} == *'"elf64_amdgpu"'* ]] || return
  done
  [[ ${jobs[-2]} == *clang-offload-bundler* && ${jobs[-1]} == *'"-emit-obj"'*'"-fcuda-include-gpubinary"'* ]] || return
  varve_read_job "${jobs[-1]}"
  [[ -f ${job[-1]} && $output != - && ! -L $output && (-f $output || ! -e $output) ]]
}

# Makes the parts, bundles them, and moves the object to 'output'. Fails as varve_make_part does.
varve_make_object() {
  local index slot status compile link=() object=$output bundle key
  varve_read_job "${jobs[-1]}"
  compile=("${job[@]}")
  for index in "${!job[@]}"; do
    case ${job[index]} in
      -o) compile[index + 1]=$work/host.o ;;
      -fcuda-include-gpubinary) bundle=${job[index + 1]} ;;
    esac
  done
  # The host's part must wait for the bundle, but its preprocessing need not.
  (varve_part_key host >"$work/host.key" || (($? == 2)) || : >"$work/host.failed") &
  for ((index = 0; index < ${#jobs[@]} - 2; index += 2)); do
    [[ ! -e $work/failed ]] || break
    if [[ ${VARVE_SLOTS-} ]]; then
      varve_take_slot
      varve_make_gpu_part "$index" &
      exec {slot}>&-
    else
      varve_make_gpu_part "$index"
    fi
  done
  wait
  for ((index = 0; index < ${#jobs[@]} - 2; index += 2)); do
    read -r status <"$work/$index.status" || return 2
    logs+=("$work/$index.log")
    ((status == 0)) || return "$status"
  done
  [[ ! -e $work/host.failed ]] || return 2
  [[ -z ${VARVE_SLOTS-} ]] || varve_take_slot
  varve_read_job "${jobs[-2]}"
  "${job[@]}" 2>"$work/bundle.log" || return 2
  logs+=("$work"/{bundle,host}.log)
  read -r key <"$work/host.key"
  [[ -z $key ]] || key=$(cat - "$bundle" <<<"$key" | sha256sum)
  varve_make_part host host "$work/host.o" "$key" || return
  mv -f -- "$work/host.o" "$object" || return 2
}

# COMPILER ARGUMENT...: runs a HIP compile in parts, and exits. Returns if it is none, or is not understood.
varve_split() {
  local work line version='' notes='' jobs=() job output cuid='' logs=() status=0
  [[ ${1##*/} == *hipcc* || (${1##*/} == *clang* && "$*" =~ offload-arch|hip|gpu|\ @) ]] || return 0
  [[ "$* " =~ \.(hip|cu|cc?|cpp|cxx|C)\ |\ -x|\ @ && "$* " != *' -### '* ]] || return 0
  work=$(mktemp -d /varve/ccache.d/tmp.XXXXXXXX) || return 0
  TMPDIR=$work "$1" -### "${@:2}" 2>"$work/plan" >/dev/null </dev/null || status=$?
  while IFS='' read -r line; do
    case $line in
      ' "'*'"') jobs+=("$line") ;;
      *'clang version '*) version=$line ;;
      'Target: '* | 'Thread model: '* | 'InstalledDir: '* | 'Configuration file: '* | 'Build config: '* | ' (in-process)') ;;
      *) notes+=$line$'\n' ;;
    esac
  done <"$work/plan"
  if ((status)) || [[ "$*" == *$'\n'* || " $* " =~ \ -(MJ|v\ ) || $notes == *error:* ]] || ! varve_is_splittable; then
    [[ ${jobs[*]} != *-fcuda-is-device* ]] || varve_count not_split
    rm -rf "$work"
    return 0
  fi
  # Clang's own unit id is a hash of all its arguments, and so of the list of GPUs.
  if [[ "$*" != *cuid* ]]; then
    cuid=-cuid=
    varve_read_job "${jobs[-1]}"
    line=$({ varve_print_settings "${job[@]}" && echo "$PWD $output"; } | sha256sum)
    cuid+=${line:0:16}
  fi
  varve_make_object || status=$?
  if ((status < 2)); then
    { printf %s "$notes" && cat -- "${logs[@]}"; } >&2
    ((status == 0)) || rm -f -- "$output"
  fi
  rm -rf "$work"
  ((status == 2)) || exit "$status"
  # Only the driver can say what a crash or a linker's failure means.
  exec "$@" ${cuid:+"$cuid"}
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

# Prints a folder for HIP_CLANG_PATH, with which hipcc calls Clang through the launcher. A makefile may
# name hipcc by any path, and may look for ROCm beside it, so hipcc itself stays where it is.
varve_clang_folder() {
  local real file mirror=/varve/ccache.d/llvm
  if [[ ! -d $mirror ]]; then
    real=$(hipconfig --hipclangpath 2>/dev/null) && [[ -d $real ]] || return
    mkdir -p $mirror/bin
    ln -s "$real"/* $mirror/bin
    for file in "$real"/../{include,lib}; do ln -s "$file" $mirror; done
    for file in "$real"/clang{,++}{,-[0-9]*}; do
      [[ -x $file ]] || continue
      rm "$mirror/bin/${file##*/}"
      printf '#!%s\nexec /varve/ccache.d/launcher/ccache %q "$@"\n' "$BASH" "$file" >"$mirror/bin/${file##*/}"
      chmod +x "$mirror/bin/${file##*/}"
    done
  fi
  echo $mirror/bin
}
