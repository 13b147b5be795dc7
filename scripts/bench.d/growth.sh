# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work and round
# How Varve's time and memory follow the size of a layer, and of what lies below it.

growing() {
  local name=$1 layer=$2
  shift 2
  timed "$name" "$runner" "${varve[@]}" build "$checkout/scripts/bench.d/growth.yaml" \
    --base "$registry/base" --runner "$runner" --only "$layer" "$@"
}

# Two builds, since the second one archives Java's classes.
warm_up() {
  fresh_runner
  growing warm-up "$@"
  growing warm-up "$@"
}

# RUNNER
bench_growth() {
  local runner=$1 size attempt
  fresh_registry
  warm_up files --set files.count=1
  growing bytes-1 bytes --set bytes.megabytes=200
  growing bytes-10 bytes --set bytes.megabytes=2000
  growing files-1 files --set files.count=20000
  growing files-10 files --set files.count=200000
  for size in 2 20; do
    warm_up one-file --set "ballast.gigabytes=$size"
    for attempt in 1 2 3; do
      growing "base-$size" one-file --set "ballast.gigabytes=$size" --set "one-file.text=$attempt"
    done
  done
}

bench_growth_native() { bench_growth native; }
bench_growth_engine() { bench_growth engine; }
