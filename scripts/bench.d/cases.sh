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

# A lock belongs to a project as its Dockerfile does, so writing it is not timed. That takes most of
# a build, so one is kept for the day and the base. It names the base by an address that changes every time.
lock_project() {
  local kept image
  kept=$logs/$(date +%F)-$(cksum <"$shared/base/index.json" | cut -d ' ' -f 1).lock
  if [[ ! -f $kept ]]; then
    fresh_runner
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

switched_and_fresh() {
  save_cache "$1"
  "with_$1" blas gfx1100
  quietly install-blas "$1" "${command[@]}"
  "with_$1" blas gfx90a
  timed switch "$1" "${command[@]}"
  fresh "$1"
}

bench_runner() {
  new_project
  lock_project
  cold cold "$1"
  unchanged_and_edited "$1"
  switched_and_fresh "$1"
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
  cold cold buildkit default
  unchanged_and_edited buildkit
  switched_and_fresh buildkit
}

bench_dockerfile() {
  local tool
  for tool in buildx docker; do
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
