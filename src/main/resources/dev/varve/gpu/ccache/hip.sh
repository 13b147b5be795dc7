# shellcheck shell=bash disable=SC2034,SC2154 # objects.sh reads link; ccache.sh sets work
# Compiles a HIP file as one object for each GPU and one for the host, each cached apart.
#
# Clang's driver says, with -###, which programs it would run: a compiler and a linker for each GPU, the
# bundler, and a compiler for the host. Those very commands are run here, so the object is the same.
# The new offload driver's plan is first brought into that form.
# objects.sh caches them. The host's is compiled around a placeholder, which fatbin.sh replaces with the bundle.

# Waits until fewer than JOBS compilers run. The descriptor in 'slot' then holds one place.
varve_take_slot() {
  local turn=$RANDOM round=0 wait
  while ((++round)); do
    exec {slot}>"/varve/ccache.d/slot.$(((turn + round) % VARVE_SLOTS))"
    wait=(--nonblock)
    ((round % (VARVE_SLOTS + 1))) || wait=(--wait 0.03)
    if flock "${wait[@]}" "$slot"; then return; fi
    exec {slot}>&-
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

# OPTION: sets 'value' to the word after it in 'job', and 'place' to that word's index. Fails if there is none.
varve_find_option() {
  for ((place = ${#job[@]} - 1; place > 0; place--)); do
    value=${job[place]}
    [[ ${job[place - 1]} != "$1" ]] || return 0
  done
  return 1
}

# LINE: sets 'job' to the words of a line of the plan, with the unit id 'cuid' if there is one, and
# 'output' to the word after -o.
varve_read_job() {
  local index
  # The driver escapes all else that is special between double quotes.
  eval "job=(${1//\`/\\\`})"
  for index in "${!job[@]}"; do
    [[ ${job[index]} != -cuid=* ]] || job[index]=${cuid:-${job[index]}}
  done
  ! varve_find_option -o || output=$value
}

# BUNDLE OBJECT: sets 'compile' and 'output' to the host's job, with those in place of its own.
varve_read_host_job() {
  varve_read_job "${jobs[-1]}"
  compile=("${job[@]}") output=$2
  varve_find_option -fcuda-include-gpubinary && compile[place]=$1 && varve_find_option -o && compile[place]=$2
}

# INDEX: makes the code object of the GPU whose two jobs begin there. Fails as varve_make_object does.
varve_make_gpu_object() {
  local compile link output gpu
  varve_read_job "${jobs[$1]}"
  ! varve_find_option -dependency-file || job[place]=$work/$1.d
  compile=("${job[@]}")
  varve_find_option -target-cpu || return 2
  gpu=$value
  varve_read_job "${jobs[$1 + 1]}"
  link=("${job[@]}")
  if [[ ${VARVE_ONLY_GPU:-$gpu} == "$gpu" ]]; then
    varve_make_object "$work/$1" "$gpu" "$output"
  else
    touch "$output" "$work/$1.log"
  fi
}

# INDEX: makes the host's object, and the project's dependency file, which is that of this pass.
varve_make_host_object() {
  local compile link=() output rule=''
  varve_read_host_job "$work/placeholder" "$work/host.o" || return 2
  ! varve_find_option -dependency-file || rule=$value compile[place]=$work/$1.d
  varve_make_object "$work/$1" host "$output" ${rule:+"$work/$1.d"} || return
  case $rule in
    '') ;;
    -) cat "$work/$1.d" ;;
    *) cp -- "$work/$1.d" "$rule" ;;
  esac || return 2
}

# INDEX: makes the object whose jobs begin there, and notes how that went.
varve_run_object() {
  local status=0
  if (($1 < ${#jobs[@]} - 2)); then varve_make_gpu_object "$1"; else varve_make_host_object "$1"; fi || status=$?
  echo "$status" >"$work/$1.status"
  ((status == 0)) || : >"$work/failed"
}

# COMMAND...: adds to 'lines' the commands that it prints, and to 'notes' whatever else it has to say.
varve_read_plan() {
  local line status=0
  TMPDIR=$work varve_observe "$work/plan.facts" "$@" 2>"$work/plan" >/dev/null </dev/null || status=$?
  while IFS='' read -r line; do
    case $line in
      ' "'*'"'*) lines+=("$line") ;;
      *'clang version '* | 'Target: '* | 'Thread model: '*) ;;
      'InstalledDir: '* | 'Configuration file: '* | 'Build config: '* | ' (in-process)') ;;
      *) notes+=$line$'\n' ;;
    esac
  done <"$work/plan"
  ((status == 0)) && [[ $notes != *error:* ]]
}

# The new offload driver compiles each GPU's code to bitcode, and packs it for a wrapper that links and
# bundles it. This asks the wrapper for its commands, and puts them into 'jobs' in place of those two.
varve_unwrap_jobs() {
  local count=$((${#jobs[@]} - 3)) index word bundle line lines=() wrapped=() unwrapped=() files=() inputs gpu
  # The wrapper does not quote what it prints.
  local plain='^ "[^" ]*"[-[:alnum:] _/.,:=+]*$' quoted='^( "[-[:alnum:]_/.,:=+]*")+$'
  [[ ${jobs[-3]} =~ offload-(binary|packager) && ${jobs[-2]} =~ $quoted ]] || return
  for ((index = 0; index < count; index++)); do
    varve_read_job "${jobs[index]}"
    [[ ${jobs[index]} == *'"-emit-llvm-bc"'* && $output == "$work"/* ]] || return
    files+=("$output")
    printf 'BC\300\336' >"$output"
  done
  varve_read_job "${jobs[-3]}"
  [[ $output == "$work"/* ]] && varve_read_plan "${job[@]}" || return
  varve_read_job "${jobs[-2]}"
  bundle=$output
  [[ $bundle == "$work"/* ]] && varve_read_plan "${job[@]}" --dry-run --wrapper-jobs=1 || return
  wrapped=("${lines[@]}")
  ((${#wrapped[@]} == count + 1)) && [[ ${wrapped[-1]} =~ $plain ]] || return
  for ((index = 0; index < count; index++)); do
    [[ ${jobs[-3]} =~ "file=${files[index]},"[^\"]*arch=([^,\"]+) ]] || return
    gpu=${BASH_REMATCH[1]} lines=() inputs=0
    for line in "${wrapped[@]}"; do
      [[ $line == *" -mcpu=$gpu "* && $line =~ $plain ]] || continue
      varve_read_job "$line"
      for word in "${!job[@]}"; do
        [[ ${job[word]} != "$work"/*.o ]] || job[word]=${files[index]} inputs=$((inputs + 1))
      done
      varve_read_plan "${job[@]}" -### || return
    done
    ((inputs == 1 && ${#lines[@]} == 1)) || return
    unwrapped+=("${jobs[index]}" "${lines[0]}")
  done
  [[ ${wrapped[-1]} == *' -output='* ]] && jobs=("${unwrapped[@]}" "${wrapped[-1]% -output=*} -output=$bundle" "${jobs[-1]}")
}

# COMMAND...: counts it as compiled whole. One GPU's job stops rather than compile the code of all, but
# not at a trial of CMake's, whose failure would only change the configuration.
varve_count_whole() {
  varve_count not_split
  [[ ! $PWD =~ /CMakeFiles/CMake(Scratch|Tmp) ]] || return 0
  if [[ ${VARVE_ONLY_GPU-} && ${jobs[*]} == *-fcuda-is-device*-fcuda-is-device* && " $* " == *' -c '* ]]; then
    echo "varve: warning: the job for $VARVE_ONLY_GPU stops, since this cannot be split by GPU: $*" >&2
    rm -rf "$work"
    exit 1
  fi
}

# Whether 'jobs' make one object from one file, in the usual way, and write nothing else.
varve_is_splittable() {
  local count index links='"elf64_amdgpu"|lld" .*"-plugin-opt=mcpu=gfx'
  local unusual='"-(split-dwarf|ftime-|opt-record|serialize-diag|coverage-(notes|data)|stack-usage|fmodule|fgpu-rdc'
  unusual+='|fdump-|fplugin|save-temps|stats-file|diagnostic-log|header-include|fembed-bitcode|ivfsoverlay'
  unusual+='|record-command-line|dwarf-debug-flags|working-directory|(load|v|H|P|dM|dD|dI)")'
  ((${#jobs[@]} >= 4)) && [[ ! ${jobs[*]} =~ $unusual ]] || return
  [[ ${jobs[-2]} != *'"--emit-fatbin-only"'* ]] || varve_unwrap_jobs || return
  count=${#jobs[@]}
  ((count % 2 == 0)) || return
  for ((index = 0; index < count - 2; index += 2)); do
    [[ ${jobs[index]} == *'"-fcuda-is-device"'*"\"-o\" \"$work/"* && ${jobs[index + 1]} =~ $links ]] || return
  done
  [[ ${jobs[-2]} == *clang-offload-bundler* && ${jobs[-1]} == *'"-emit-obj"'*'"-fcuda-include-gpubinary"'* ]] || return
  varve_read_job "${jobs[-1]}"
  [[ -f ${job[-1]} && $output != - && ! -L $output && (-f $output || ! -e $output) ]]
}

# OBJECT: makes the objects, and joins them there. Fails as varve_make_object does.
varve_join_objects() {
  local index slot status compile output bundle end=${#jobs[@]} entangled=''
  # With these, the host's object holds more of the bundle than its bytes, and must wait for it.
  [[ ! ${jobs[-1]} =~ \"-(mcmodel|ffat-lto|-compress-debug) ]] || entangled=yes end=$((end - 2))
  printf 'the place of the device code, which Varve fills' >"$work/placeholder"
  for ((index = 0; index < end; index += 2)); do
    [[ ! -e $work/failed ]] || break
    if [[ ${VARVE_SLOTS-} ]]; then
      varve_take_slot
      varve_run_object "$index" &
      exec {slot}>&-
    else
      varve_run_object "$index"
    fi
  done
  wait
  for ((index = 0; index < end; index += 2)); do
    read -r status <"$work/$index.status" || return 2
    logs+=("$work/$index.log")
    ((status == 0)) || return "$status"
  done
  varve_read_job "${jobs[-2]}"
  varve_observe "$work/bundle.facts" "${job[@]}" 2>"$work/bundle.log" || return 2
  logs+=("$work/bundle.log")
  varve_read_job "${jobs[-1]}"
  varve_find_option -fcuda-include-gpubinary || return 2
  bundle=$value
  if [[ $entangled ]] || ! varve_embed_bundle "$work"/{host.o,placeholder} "$bundle" "$work/whole.o"; then
    [[ -z ${VARVE_SLOTS-} ]] || varve_take_slot
    varve_read_host_job "$bundle" "$work/whole.o" || return 2
    varve_observe "$work/whole.facts" "${compile[@]}" 2>"$work/whole.log" || return 2
    [[ -z $entangled ]] || logs+=("$work/whole.log")
    varve_count host_again
  fi
  mv -f -- "$work/whole.o" "$1" || return 2
}

# COMPILER ARGUMENT...: runs a HIP compile GPU by GPU, and exits. Returns if it is none, or is not
# understood, and then 'cuid' may hold one more argument for it.
varve_split() {
  local line lines=() notes='' jobs=() job place value output logs=() status=0
  [[ ${1##*/} == *hipcc* || (${1##*/} == *clang* && "$*" =~ offload-arch|hip|gpu|\ @) ]] || return 0
  [[ "$* " =~ \.(hip|cu|cc?|cpp|cxx|C)\ |\ -x|\ @ && "$* " != *' -### '* ]] || return 0
  varve_make_work_folder || return 0
  varve_read_plan "$1" -### "${@:2}" || status=$?
  jobs=("${lines[@]}")
  if ((status)) || [[ "$*" == *$'\n'* || " $* " =~ \ -(MJ|v\ ) ]] || ! varve_is_splittable; then
    [[ ${jobs[*]} != *-fcuda-is-device* ]] || { varve_count_whole "$@" && counts+=(varve_not_split); }
    rm -rf "$work"
    return 0
  fi
  # Clang's own unit id is a hash of all its arguments, and so of the list of GPUs.
  if [[ "$*" != *cuid* ]]; then
    cuid=-cuid=
    varve_read_job "${jobs[-1]}"
    line=$({ varve_print_settings "${job[@]}" && echo "$PWD $output"; } | varve_hash)
    cuid+=${line:0:16}
  fi
  # No object of a single GPU can be kept, so ccache does better with the whole.
  if [[ -z ${VARVE_OBSERVES-} ]]; then
    varve_count_whole "$@"
    rm -rf "$work"
    return 0
  fi
  varve_join_objects "$output" || status=$?
  if ((status < 2)); then
    { printf %s "$notes" && cat -- "${logs[@]}"; } >"$work/err"
    ((status == 0)) || rm -f -- "$output"
    # A response file may name other outputs than the command does.
    varve_read_job "${jobs[-1]}"
    varve_find_option -dependency-file || value=''
    [[ $output == "${outputs[0]-}" && $value == "${outputs[1]-}" ]] || entry=''
    for ((place = 2; place < ${#jobs[@]}; place += 2)); do counts+=(varve_gpu_hit); done
    varve_finish_command "$status" "${counts[@]}" varve_host_hit
  fi
  rm -rf "$work"
  # Only the driver can say what a crash or a linker's failure means.
  exec "$@" ${cuid:+"$cuid"}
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
