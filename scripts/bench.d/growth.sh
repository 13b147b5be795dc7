# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work and round
# How Varve's time and memory follow the size of a layer, and of what lies below it.

growing() {
  local name=$1 layer=$2
  shift 2
  timed "$name" varve "$checkout/varve" build "$checkout/scripts/bench.d/growth.yaml" \
    --base "$registry/base" --only "$layer" "$@"
}

bench_growth() {
  local size attempt
  fresh_registry
  fresh_runner
  growing warm-up files --set files.count=1
  growing bytes-1 bytes --set bytes.megabytes=200
  growing bytes-10 bytes --set bytes.megabytes=2000
  growing files-1 files --set files.count=20000
  growing files-10 files --set files.count=200000
  for size in 2 20; do
    fresh_runner
    growing warm-up one-file --set "ballast.gigabytes=$size"
    sync
    for attempt in 1 2 3; do
      growing "base-$size" one-file --set "ballast.gigabytes=$size" --set "one-file.text=$attempt"
    done
  done
}

report_growth() {
  grown() { row "$1" s "$2" "$(median "$3" varve)" "$(median "$4" varve)"; }
  printf '\n| Growth | Large | Small | Ratio | Goal |\n|---|---|---|---|---|\n'
  grown '2 GB against 200 MB' 10 bytes-10 bytes-1
  grown '200,000 files against 20,000' 10 files-10 files-1
  grown 'One file on 20 GB against 2 GB' 2 base-20 base-2
  printf '\nMost memory held by Varve in any case: %s MB (goal: 512)\n' \
    "$(awk -F '\t' '$1 ~ /-memory$/ && $2 == "varve" && $3 > most { most = $3 } END { print most }' "$logs/results.tsv")"
}
