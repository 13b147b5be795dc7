# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work, logs and round
# Varve against BuildKit, on the same engine, base, packages and project.

workload=$checkout/scripts/bench.d/workload
three_targets='gfx90a;gfx1030;gfx1100'

# Twenty files: CMakeLists.txt, one HIP file, and eighteen in C++.
write_project() {
  local part
  rm -rf "$work/context"
  cp -R "$workload" "$work/context"
  for part in {1..18}; do
    printf '#include <string>\nstd::string part%d() { return std::to_string(%d); }\n' "$part" "$part" \
      >"$work/context/app/part$part.cpp"
  done
}

edit_project() {
  echo "int edit$((++edits))() { return $edits; }" >>"$work/context/app/main.hip"
}

# TOOL IMAGE TARGETS [timestamps|save-cache|use-cache]: sets command to what builds and pushes IMAGE.
choose() {
  local tool=$1 image=$2 targets=$3 mode=${4:-} output=type=registry
  if [[ $tool == varve ]]; then
    command=("$checkout/varve" build "$work/context/$image.yaml" --base "$registry/base" --locked
      --targets "$targets" --push "$registry/varve:$image")
    case $mode in
      save-cache) command+=(--cache "$registry/varve-cache" --cache-mounts) ;;
      use-cache) command+=(--cache "$registry/varve-cache" --cache-mounts --cache-read-only) ;;
    esac
    return
  fi
  command=("$buildx" build "$work/context" --target "$image" --tag "$registry/buildkit:$image"
    --network host --provenance=false --progress plain --build-arg "BASE=$registry/base"
    --build-arg "TARGETS=$targets" --build-arg "ALLOW_EXPIRED=${VARVE_ALLOW_EXPIRED:-false}")
  case $mode in
    timestamps)
      output+=,rewrite-timestamp=true,unpack=false
      command+=(--build-arg SOURCE_DATE_EPOCH=946684800)
      ;;
    save-cache) command+=(--cache-to "type=registry,ref=$registry/buildkit-cache,mode=max") ;;
    use-cache) command+=(--cache-from "type=registry,ref=$registry/buildkit-cache") ;;
  esac
  command+=(--output "$output")
}

find_buildx() {
  local candidate
  for candidate in docker-buildx /usr/{libexec,lib}/docker/cli-plugins/docker-buildx; do
    buildx=$(command -v "$candidate") && return
  done
  die "docker-buildx is missing; install Docker's or Debian's docker-buildx, or conda-forge's"
}

# A lock belongs to a project as its Dockerfile does, so writing it is not timed. That takes most of
# a build, so one is kept for the day. It names the base by an address that changes every time.
lock_project() {
  local kept image
  kept=$logs/$(date +%F).lock
  if [[ ! -f $kept ]]; then
    fresh_runner
    quietly lock varve "$checkout/varve" lock "$work/context/blas.yaml" --base "$registry/base"
    cp "$work/context/blas.lock" "$kept"
  fi
  for image in blas stack; do
    sed -E "s|127\.0\.0\.1:[0-9]+/base|$registry/base|" "$kept" >"$work/context/$image.lock"
  done
}

pushed_megabytes() {
  skopeo inspect --raw --tls-verify=false "docker://$registry/$1:stack" |
    jq '[.layers[].size] | add / 1000000 | round'
}

bench_tool() {
  local tool=$1 command edits=0 _
  fresh_registry
  write_project
  [[ $tool != varve ]] || lock_project
  fresh_runner

  choose "$tool" stack "$three_targets"
  timed_with_disk cold "$tool" "${command[@]}"
  record size "$tool" "$(pushed_megabytes "$tool")"
  for _ in 1 2 3 4 5; do timed unchanged "$tool" "${command[@]}"; done
  for _ in 1 2 3; do
    edit_project
    timed edit "$tool" "${command[@]}"
  done

  edit_project
  choose "$tool" stack "$three_targets" save-cache
  quietly save-cache "$tool" "${command[@]}"

  choose "$tool" blas gfx1100
  quietly install-blas "$tool" "${command[@]}"
  choose "$tool" blas gfx90a
  timed switch "$tool" "${command[@]}"

  fresh_runner
  edit_project
  choose "$tool" stack "$three_targets" use-cache
  timed fresh "$tool" "${command[@]}"
}

bench_peers() {
  local command
  find_buildx
  bench_tool varve
  bench_tool buildkit
  fresh_registry
  write_project
  fresh_runner
  choose buildkit stack "$three_targets" timestamps
  timed timestamps buildkit "${command[@]}"
}

report_peers() {
  versus() { row "$1" "$2" "$3" "$(median "$4" varve)" "$(median "${5:-$4}" buildkit)"; }
  printf '\n| Case | Varve | BuildKit | Ratio | Goal |\n|---|---|---|---|---|\n'
  versus 'Cold build and push' s 0.7 cold
  versus 'The same, BuildKit rewriting timestamps' s 0.5 cold timestamps
  versus 'Edit one file of 20, build, push' s 1.2 edit
  versus 'Fresh runner, warm registry cache, that edit' s 0.8 fresh
  versus 'Switch GPU target, with rocBLAS' s 0.25 switch
  versus 'Nothing changed' s 2 unchanged
  versus 'Peak disk during the cold build' MB 0.7 cold-disk
  versus 'Compressed size' MB 1.05 size
}
