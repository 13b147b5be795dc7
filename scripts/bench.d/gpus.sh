# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work, logs and round
# What the compile cache for each GPU costs and saves, on a real project.

# CASE TARGETS LAUNCHER
compile_project() {
  timed "$1" varve "$checkout/varve" build "$checkout/scripts/bench.d/gpus.yaml" --runner native \
    --only project --targets "$2" --set "launcher=$3" --json
}

# CASE: the digest of the project's layer, which holds that of every object.
objects() { grep '"content"' "$logs/$round-$1-varve.log" | tail -n 1 | grep -o 'sha256:[0-9a-f]*'; }

bench_gpus() {
  local four='gfx90a;gfx1030;gfx1100;gfx1101'
  local five="$four;gfx908"
  clear_runner
  quietly compiler varve "$checkout/varve" build "$checkout/scripts/bench.d/gpus.yaml" --runner native \
    --targets "$five" --only opt-rocm
  compile_project direct "$five" env
  compile_project five "$five" ccache
  [[ $(objects five) == "$(objects direct)" ]] || die "the objects differ from the direct compile's"
  # Another fifth GPU, so that the cache serves just four.
  compile_project four "$four" ccache
  compile_project fifth "$four;gfx906" ccache
}
