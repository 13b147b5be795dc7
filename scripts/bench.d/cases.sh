# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work and logs; builders.sh sets command
# The cases, on the same base, packages and project for every builder.

three_targets='gfx90a;gfx1030;gfx1100'

# One HIP file and its CMakeLists.txt.
new_project() {
  rm -rf "$work/context"
  cp -R "$checkout/scripts/bench.d/workload" "$work/context"
  edits=0
  fresh_registry
}

grow_to_twenty_files() {
  local n
  for n in {1..18}; do
    printf '#include <string>\nstd::string part%d() { return std::to_string(%d); }\n' "$n" "$n" \
      >"$work/context/app/part$n.cpp"
  done
}

edit_project() {
  echo "int edit$((++edits))() { return $edits; }" >>"$work/context/app/main.hip"
}

# FROM TO: changes the first packages of the lowest layer, in the image file and in the Dockerfile.
list_packages() {
  sed -i "s/\[${1// /, }/[${2// /, }/; s/install-packages $1/install-packages $2/" \
    "$work/context"/{stack.yaml,Dockerfile}
}

# A lock belongs to a project as its Dockerfile does, so writing it is not timed. That takes most of a build,
# so one is kept for the day, the base and the packages. It names the base by an address that changes every time.
lock_project() {
  local kept image
  kept=$logs/$(date +%F)-$(cat "$shared/base/index.json" "$work/context/stack.yaml" | cksum | cut -d ' ' -f 1).lock
  if [[ ! -f $kept ]]; then
    quietly lock varve "${varve[@]}" lock "$work/context/blas.yaml" --runner native --base "$registry/base"
    cp "$work/context/blas.lock" "$kept"
  fi
  for image in blas stack; do
    sed -E "s|127\.0\.0\.1:[0-9]+/base|$registry/base|" "$kept" >"$work/context/$image.lock"
  done
}

# CASE TOOL [MODE]
cold() {
  fresh_runner
  "with_$2" stack "$three_targets" "${3:-}"
  timed_with_disk "$1" "$2" "${command[@]}"
  record "$1-size" "$2" "$(pushed "$2" | jq '[.layers[].size] | add / 1000000 | round')"
}

pushed() { skopeo inspect --raw --tls-verify=false "docker://$registry/$1:stack"; }

# CASE TOOL: times an edit. A builder that missed it would look very fast.
timed_edit() {
  local before
  before=$(pushed "$2" | jq '.layers')
  edit_project
  timed "$1" "$2" "${command[@]}"
  [[ $(pushed "$2" | jq '.layers') != "$before" ]] || die "$2 pushed the same layers after an edit"
}

unchanged_and_edited() {
  local _
  "with_$1" stack "$three_targets"
  grow_to_twenty_files
  quietly twenty-files "$1" "${command[@]}"
  for _ in 1 2 3 4 5; do timed unchanged "$1" "${command[@]}"; done
  for _ in 1 2 3; do timed_edit edit "$1"; done
}

save_cache() {
  edit_project
  "with_$1" stack "$three_targets" save-cache
  quietly save-cache "$1" "${command[@]}"
}

fresh() {
  fresh_runner
  "with_$1" stack "$three_targets" use-cache
  timed_edit fresh "$1"
}

# TOOL: one small package more in the lowest layer. Its new blobs are what is pushed, and what a user pulls.
one_more_package() {
  local before
  before=$(pushed "$1" | jq '[.layers[].digest]')
  list_packages ccache 'jq ccache'
  [[ $1 == buildkit ]] || lock_project
  "with_$1" stack "$three_targets"
  timed package "$1" "${command[@]}"
  record package-bytes "$1" "$(pushed "$1" |
    jq --argjson old "$before" '[.layers[] | select(.digest | IN($old[]) | not).size] | add / 1000000')"
  list_packages 'jq ccache' ccache
  [[ $1 == buildkit ]] || lock_project
}

pull() {
  fresh_runner
  timed pull "$1" docker pull "$registry/$1:stack"
}

# BuildKit installs again sooner with its debs in a cache mount. That takes disk, so its peak is measured without.
keep_debs() {
  sed -i 's|^RUN --mount=type=cache,target=/var/lib/apt/lists|& --mount=type=cache,target=/var/cache/apt|' \
    "$work/context/Dockerfile"
  sed -i '/^apt-get clean/d' "$work/context/install-packages"
}

after_the_cold_build() {
  unchanged_and_edited "$1"
  save_cache "$1"
  "with_$1" blas gfx1100
  quietly install-blas "$1" "${command[@]}"
  "with_$1" blas gfx90a
  timed switch "$1" "${command[@]}"
  one_more_package "$1"
  fresh "$1"
  pull "$1"
}

bench_runner() {
  new_project
  # Both locks are written now, since that fills the store.
  list_packages ccache 'jq ccache'
  lock_project
  list_packages 'jq ccache' ccache
  lock_project
  cold cold "$1"
  after_the_cold_build "$1"
}

bench_native() { bench_runner native; }
bench_engine() { bench_runner engine; }

bench_chroot() {
  new_project
  clear_runner
  timed cold chroot unshare --mount bash "$checkout/scripts/bench.d/chroot.sh" \
    "$work/chroot" "$shared/base" "$work/context" "$three_targets"
  clear_runner
}

bench_buildkit() {
  new_project
  cold packed buildkit
  new_project
  keep_debs
  cold cold buildkit default
  after_the_cold_build buildkit
}

bench_dockerfile() {
  local tool
  for tool in buildx ccachex docker; do
    new_project
    cold cold "$tool"
    unchanged_and_edited "$tool"
    save_cache "$tool"
    fresh "$tool"
  done
}

bench_exporters() {
  new_project
  cold timestamps buildkit timestamps
}

bench_buildah() {
  new_project
  cold cold buildah
  unchanged_and_edited buildah
}
