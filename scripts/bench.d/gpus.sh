# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, logs, part and round
# What the compile cache for each GPU costs and saves, on the real project that the part names.

# CASE TARGETS LAUNCHER
compile_project() {
  timed "$1" "$part" "${varve[@]}" build "$checkout/scripts/bench.d/$part.yaml" --runner native \
    --only project --targets "$2" --set "launcher=$3" --json
}

# CASE: the digest of the project's layer, which holds that of every object.
objects() { grep '"content"' "$logs/$round-$1-$part.log" | tail -n 1 | grep -o 'sha256:[0-9a-f]*'; }

bench_gpus() {
  local four='gfx90a;gfx1030;gfx1100;gfx1101'
  local five="$four;gfx908"
  clear_runner
  quietly compiler "$part" "${varve[@]}" build "$checkout/scripts/bench.d/$part.yaml" --runner native \
    --targets "$five" --only opt-rocm
  compile_project direct "$five" env
  compile_project five "$five" ccache
  [[ $(objects five) == "$(objects direct)" ]] || die "the objects differ from the direct compile's"
  # Another fifth GPU, so that the cache serves just four.
  compile_project four "$four" ccache
  compile_project fifth "$four;gfx906" ccache
}

bench_stdgpu() { bench_gpus; }
bench_rocrand() { bench_gpus; }
bench_spfft() { bench_gpus; }
