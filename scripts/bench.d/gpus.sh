# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work, logs, part, round and rounds
# What the compile cache for each GPU costs and saves, on the real project that the part names.

four_targets='gfx90a;gfx1030;gfx1100;gfx1101'
five_targets="$four_targets;gfx908"

# CASE TARGETS LAUNCHER
compile_project() {
  timed "$1" "$part" "${varve[@]}" build "$checkout/scripts/bench.d/$part.yaml" --runner native \
    --only project --targets "$2" --set "launcher=$3" --json
}

# CASE: the digest of the project's layer, which holds that of every object.
objects() { grep '"content"' "$logs/$round-$1-$part.log" | tail -n 1 | grep -o 'sha256:[0-9a-f]*'; }

bench_gpus() {
  clear_runner
  quietly compiler "$part" "${varve[@]}" build "$checkout/scripts/bench.d/$part.yaml" --runner native \
    --targets "$five_targets" --only opt-rocm
  compile_project direct "$five_targets" env
  compile_project five "$five_targets" ccache
  [[ $(objects five) == "$(objects direct)" ]] || die "the objects differ from the direct compile's"
  # Another fifth GPU, so that the cache serves just four.
  compile_project four "$four_targets" ccache
  compile_project fifth "$four_targets;gfx906" ccache
}

bench_stdgpu() { bench_gpus; }
bench_rocrand() { bench_gpus; }
bench_spfft() { bench_gpus; }

# PROJECT: pushes its tools as BuildKit's base, and gives each builder a copy of its sources and its script.
share_project() {
  local tool recipe=$checkout/scripts/bench.d/$1.yaml folder=$work/$1
  rm -rf "$folder"
  mkdir -p "$folder"
  cat >"$folder/tools.yaml" <<YAML
extends: $recipe
layers:
  - name: project
    hip: false
    run: tar -cf /tmp/project.tar . && mv /tmp/project.tar .
    export: [project.tar]
YAML
  quietly tools "$1" "${varve[@]}" build "$folder/tools.yaml" --base "$registry/base" --runner native \
    --targets "$five_targets" --push "$registry/tools" --export "$folder/sources"
  for tool in native engine buildkit; do
    mkdir -p "$folder/$tool/project"
    tar -xmf "$folder/sources/project.tar" -C "$folder/$tool/project"
    printf 'extends: %s\nlayers: [{name: project, sources: [{path: project}]}]\n' "$recipe" >"$folder/$tool/stack.yaml"
  done
  sed '1,/run: |/d; s/^      //' "$recipe" >"$folder/buildkit/project/build.sh"
  cat >"$folder/buildkit/Dockerfile" <<DOCKERFILE
FROM $registry/tools
RUN --mount=source=project,target=/src,rw --mount=type=cache,target=/root/.cache/ccache \\
    cd /src && LAUNCHER=ccache CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) CMAKE_C_COMPILER_LAUNCHER=ccache \\
    CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_HIP_COMPILER_LAUNCHER=ccache bash -euo pipefail build.sh
DOCKERFILE
}

# PROJECT TOOL: sets the array command.
with_project() {
  if [[ $2 == buildkit ]]; then
    command=(docker-buildx build "$work/$1/$2" --tag "$registry/$2:stack" --provenance=false --progress plain
      --network host --output 'type=image,push=true,store=false')
  else
    command=("${varve[@]}" build "$work/$1/$2/stack.yaml" --base "$registry/base" --runner "$2"
      --targets "$five_targets" --push "$registry/$2:stack")
  fi
}

# FILE: no two edits are alike, so that no builder finds another's layer in the store.
edit_file() { printf '\nint edit%d() { return %d; }\n' $((++edits)) "$edits" >>"$1"; }

# CASE PROJECT TOOL FILE
timed_project_edit() {
  local before
  before=$(pushed "$3" | jq '.layers')
  edit_file "$work/$2/$3/project/$4"
  with_project "$2" "$3"
  timed "$1-edit-$2" "$3" "${command[@]}"
  [[ $(pushed "$3" | jq '.layers') != "$before" ]] || die "$3 pushed the same layers after an edit"
}

# PROJECT HOST_FILE HIP_FILE: takes all its rounds at once, since other parts would clear its warm caches.
bench_edits() {
  ((round == 1)) || return 0
  local round=1 tool edits=0 cache peer
  fresh_registry
  fresh_runner
  share_project "$1"
  for tool in native engine buildkit; do edit_file "$work/$1/$tool/project/$2"; done
  # The clean builds are not timed, so they run side by side. The engine's compile cache starts as a copy
  # of the native runner's, which saves one of them.
  with_project "$1" buildkit
  quietly "warm-up-$1" buildkit "${command[@]}" &
  peer=$!
  cache=(--cache "$registry/varve-cache" --cache-mounts)
  for tool in native engine; do
    with_project "$1" "$tool"
    quietly "warm-up-$1" "$tool" "${command[@]}" "${cache[@]}"
    cache+=(--cache-read-only)
  done
  wait "$peer"
  for (( ; round <= rounds; round++)); do
    for tool in native engine buildkit; do timed_project_edit host "$1" "$tool" "$2"; done
    for tool in native engine buildkit; do timed_project_edit hip "$1" "$tool" "$3"; done
  done
}

bench_stdgpu_edit() { bench_edits stdgpu src/stdgpu/impl/memory.cpp examples/hip/atomic.hip; }
bench_rocrand_edit() { bench_edits rocrand tools/xorwow_precomputed_generator.cpp library/src/rocrand.cpp; }
