# shellcheck shell=bash disable=SC2154 # scripts/bench sets work and varve
# The load test for one GPU: with an empty store, which must read and unpack the image, and again.

bench_load() {
  local test=("${varve[@]}" test "$work/libraries" --targets gfx1100 --runner native)
  clear_runner
  timed load-cold varve "${test[@]}"
  timed load-warm varve "${test[@]}"
}
