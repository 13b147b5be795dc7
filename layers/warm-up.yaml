description: >-
  The kernels that MIOpen and rocFFT compile for a script of yours, so that no container compiles them again.
  It sees every layer above.
parameters:
  script:
    description: Bash that makes the calls which the image will make. It runs twice on each simulated GPU, in /src.
    required: true
  gpus:
    description: The GPUs to keep kernels for, among those that the image serves.
    default: ["${{ targets }}"]
gpu:
  targets: ${{ gpus }}
build-packages: {apt: [sqlite3], dnf: [sqlite]}
# Anything else that the script writes may hold a choice that was made by simulated times.
include: ["**/*.kdb", "**/rocfft_kernel_cache*.db"]
run: |
  fail() { echo "varve: $1" >&2 && exit 1; }

  # GPU FOLDER: runs the script with empty caches there, and lists the paths that it asked for.
  warm() {
    mkdir -p "$2"
    : >/varve/test/report
    varve_on_gpu "$1" env MIOPEN_CUSTOM_CACHE_DIR="$2" MIOPEN_USER_DB_PATH="$2" ROCFFT_RTC_CACHE_PATH="$2/rocfft" \
      LD_PRELOAD=/varve/test/tracer.so sh -c 'LD_PRELOAD=$0 exec bash -euo pipefail -c "$1"' "$LD_PRELOAD" "$PARAM_SCRIPT"
    sed -n 's|^open /*|/|p' /varve/test/report >"$2/paths"
    find "$2" -name '*.ukdb' -exec ln -s {} "$2/miopen" \;
  }

  # FOLDER PATTERN: each library stops looking for its read-only database when it finds one.
  last_path() {
    grep -E "$2" "$1/paths" | tail -n 1 || fail "a library compiled kernels, but asked for no path like $2"
  }
  miopen_database() {
    local folder name
    folder=${MIOPEN_SYSTEM_DB_PATH:-$(last_path "$1" '/miopen/db/?$')} && name=$(last_path "$1" '\.kdb$') &&
      echo "$folder/${name##*/}"
  }
  rocfft_database() { last_path "$1" '/rocfft_kernel_cache[^/]*\.db$'; }

  declare -A name=([miopen]=MIOpen [rocfft]=rocFFT) table=([miopen]=kern_db [rocfft]=cache_v1)
  declare -A key=([miopen]='kernel_name, kernel_args' [rocfft]='kernel_name, arch, hip_version, generator_sum')
  # The order of compiling and the time of day stay out, so that the bytes are the same in every build.
  declare -A row=([miopen]="NULL, ${key[miopen]}, kernel_blob, kernel_hash, uncompressed_size" [rocfft]="${key[rocfft]}, code, 0")

  for gpu in $VARVE_SIMULATED_GPUS; do
    cold=/varve/warm-up/$gpu/cold again=/varve/warm-up/$gpu/again kept=()
    warm "$gpu" "$cold"
    for library in miopen rocfft; do
      [[ -s $cold/$library ]] || continue
      count=$(sqlite3 "$cold/$library" "SELECT count(*) FROM ${table[$library]}")
      ((count)) || continue
      database=$("${library}_database" "$cold")
      mkdir -p "${database%/*}"
      [[ -s $database ]] || sqlite3 "$cold/$library" .schema | sqlite3 "$database"
      sqlite3 "$database" "ATTACH '$cold/$library' AS cold; INSERT OR REPLACE INTO main.${table[$library]}
        SELECT ${row[$library]} FROM cold.${table[$library]} ORDER BY ${key[$library]}"
      echo "$gpu: $count kernels of ${name[$library]} are in $database"
      kept+=("$library")
    done
    if ((${#kept[@]} == 0)); then
      echo "varve: warning: MIOpen and rocFFT compiled nothing for this script on $gpu"
      continue
    fi

    warm "$gpu" "$again"
    for library in "${kept[@]}"; do
      [[ -s $again/$library ]] || continue
      count=$(sqlite3 "$again/$library" "ATTACH '$cold/$library' AS cold;
        SELECT count(*) FROM main.${table[$library]} JOIN cold.${table[$library]} USING (${key[$library]})")
      ((count == 0)) || fail "${name[$library]} does not find $count of the kernels that were kept for $gpu"
    done
  done
