# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work and round
# How Varve's time and memory follow the size of a layer, and of what lies below it.
# GROWTH_RUNNER=native measures that runner.

growing() {
  local name=$1 layer=$2
  shift 2
  timed "$name" varve "$checkout/varve" build "$checkout/scripts/bench.d/growth.yaml" \
    --base "$registry/base" --runner "${GROWTH_RUNNER:-engine}" --only "$layer" "$@"
}

# Two builds, since the second one archives Java's classes.
warm_up() {
  fresh_runner
  growing warm-up "$@"
  growing warm-up "$@"
}

bench_growth() {
  local size attempt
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
