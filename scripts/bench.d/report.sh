# shellcheck shell=bash disable=SC2154 # scripts/bench sets logs; measure.sh sets engine_version
# Turns the measurements into Markdown tables. A row is left out unless both of its sides were measured.

# CASE/TOOL: its measurements, from the lowest to the highest.
values() {
  awk -F '\t' -v wanted="$1" '$1 "/" $2 == wanted { print $3 }' "$logs"/*.tsv | sort -n | xargs
}

# TITLE UNIT CASE/TOOL CASE/TOOL [GOAL]: both medians with their ranges, and the ratio.
row() {
  awk -v title="$1" -v unit="$2" -v first="$(values "$3")" -v second="$(values "$4")" -v goal="${5:-}" '
    function median(list, all, n) {
      n = split(list, all)
      return (all[int((n + 1) / 2)] + all[int(n / 2) + 1]) / 2
    }
    function number(value) { return sprintf(value < 100 ? "%.3g" : "%.0f", value) }
    function cell(list, all, n) {
      n = split(list, all)
      return number(median(list)) " " unit \
        (number(all[1]) == number(all[n]) ? "" : " (" number(all[1]) "-" number(all[n]) ")")
    }
    BEGIN {
      if (first == "" || second == "") exit
      ratio = sprintf("%.2f", median(first) / median(second))
      printf "| %s | %s | %s | %s | %s%s |\n", title, cell(first), cell(second), ratio, goal,
        (goal != "" && ratio + 0 > goal + 0 ? ", missed" : "")
    }'
}

# FIRST SECOND: heads the rows that it reads, if there are any.
table() {
  local rows
  rows=$(cat)
  [[ -z $rows ]] || printf '\n| Case | %s | %s | Ratio | Goal |\n|---|---|---|---|---|\n%s\n' "$1" "$2" "$rows"
}

# RUNNER GOAL...
against_buildkit() {
  local project
  row 'Cold build and push' s "cold/$1" packed/buildkit "$2"
  row 'The same with dnf' s "cold-dnf/$1" cold-dnf/buildkit "$2"
  row 'One more package in the lowest layer' s "package/$1" package/buildkit "$3"
  row 'The same: bytes pushed and pulled' MB "package-bytes/$1" package-bytes/buildkit 0.03
  row 'Edit one file of 20, build, push' s "edit/$1" edit/buildkit "$4"
  for project in stdgpu rocrand; do
    row "Edit one host file of $project" s "host-edit-$project/$1" "host-edit-$project/buildkit" "$5"
    row "Edit one HIP file of $project" s "hip-edit-$project/$1" "hip-edit-$project/buildkit" "$6"
  done
  row 'Fresh runner, warm registry cache, that edit' s "fresh/$1" fresh/buildkit "$7"
  row 'docker pull of the result' s "pull/$1" pull/buildkit 1.0
  row 'Switch GPU target, with rocBLAS' s "switch/$1" switch/buildkit "$8"
  row 'Nothing changed' s "unchanged/$1" unchanged/buildkit 1.3
  row 'Peak disk' MB "cold-disk/$1" packed-disk/buildkit "$9"
  row 'Cold, BuildKit storing the image too' s "cold/$1" cold/buildkit
  row 'Compressed size' MB "cold-size/$1" cold-size/buildkit
  row 'Cold, BuildKit rewriting timestamps' s "cold/$1" timestamps/buildkit
}

report() {
  echo "$(nproc) cores of$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2), ${engine_version:-no engine}"
  against_buildkit native 0.5 0.25 0.85 0.9 0.65 0.5 0.22 1.0 | table Native BuildKit
  against_buildkit engine 0.7 0.5 1.0 1.0 0.7 1.0 0.27 1.13 | table Engine BuildKit
  {
    row 'Cold build and push, against store=false' s cold/buildx cold/docker 0.7
    row 'Edit one file of 20, build, push' s edit/buildx edit/docker 1.0
    row 'Fresh runner, warm registry cache, that edit' s fresh/buildx fresh/docker 0.7
    row 'With --ccache: cold' s cold/ccachex cold/docker 0.7
    row 'With --ccache: the edit' s edit/ccachex edit/docker 1.0
    row 'With --ccache: the fresh runner' s fresh/ccachex fresh/docker 0.7
    row 'Nothing changed' s unchanged/buildx unchanged/docker
  } | table 'varve buildx' 'docker buildx'
  row 'Cold build and push' s cold/native cold/chroot | table Native 'Bare chroot'
  {
    row 'Cold build and push' s cold/engine cold/buildah
    row 'Edit one file of 20, build, push' s edit/engine edit/buildah
    row 'Nothing changed' s unchanged/engine unchanged/buildah
    row 'Peak disk during the cold build' MB cold-disk/engine cold-disk/buildah
    row 'Compressed size' MB cold-size/engine cold-size/buildah
  } | table Engine Buildah
  local runner project
  for runner in native engine; do
    row "$runner: 2 GB against 200 MB" s "bytes-10/$runner" "bytes-1/$runner" 10
    row "$runner: 200,000 files against 20,000" s "files-10/$runner" "files-1/$runner" 10
    row "$runner: one file on 20 GB against 2 GB" s "base-20/$runner" "base-2/$runner" 2
  done | table Large Small
  for project in stdgpu rocrand spfft; do
    row "$project: a fifth GPU, against the clean build for five" s "fifth/$project" "five/$project" 0.35
    row "$project: the same in processor time" s "fifth-cpu/$project" "five-cpu/$project"
    row "$project: that clean build's processor time, against compiling directly" s \
      "five-cpu/$project" "direct-cpu/$project" 1.15
  done | table 'By GPU' Against
  row 'Slim to one GPU, against compressing anew' s slim/varve slim/skopeo 1.5 | table Varve skopeo
  row 'Repack, against compressing anew' s repack/varve repack/skopeo 1.0 | table Varve skopeo
  row 'A repacked tag with one package more' MB repack-new/varve repack-size/varve 0.1 | table New Whole
  row 'Load test of rocBLAS and rocSPARSE for one GPU (goal: 60 s)' s load-warm/varve load-cold/varve |
    table Again 'Empty store'
  # A figure is that of the largest process, which in the cases that load kernels is the image's own.
  awk -F '\t' '$1 ~ /-memory$/ && $1 !~ /^(load|needed)/ && $2 ~ /varve|native|engine|buildx|ccachex/ && $3 > most { most = $3 }
    END { if (most) printf "\nMost memory held by Varve: %s MB (goal: 512)\n", most }' \
    "$logs"/*.tsv
}
