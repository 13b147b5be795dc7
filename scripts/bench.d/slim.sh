# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout and work
# Cuts an image of ROCm's libraries down to one GPU, beside skopeo compressing it anew.

bench_slim() {
  clear_runner
  timed slim varve "${varve[@]}" slim "$work/fat" --targets gfx1100 --compression zstd --output "$work/cut"
  rm -r "$work/cut"
  timed slim skopeo skopeo copy --quiet --dest-compress-format zstd "oci:$work/fat:latest" "oci:$work/cut:latest"
  rm -r "$work/cut"
}
