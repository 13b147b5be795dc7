#!/usr/bin/env bash
# Compiles the files in this folder. Each set needs its own Debian system:
#   make-fixtures.sh trixie   with hipcc, libamdhip64-dev, binutils, file, patchelf and clang-tools-18
#   make-fixtures.sh forky    with hipcc, libamdhip64-dev and binutils
#   make-fixtures.sh sid      the same, with sid's clang-23, clang-tools-23, lld-23 and llvm-23
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# object NAME TARGETS [FLAG...] writes $work/NAME.o
object() {
  hipcc -O2 -fPIC -c -DNAME="$1" --offload-arch="$2" "${@:3}" kernel.hip -o "$work/$1.o"
}

# library FILE OBJECT-OR-FLAG...
library() {
  hipcc -shared -s --offload-arch=gfx1100 -Wl,-z,noseparate-code,-soname,"$1" "${@:2}" -o "$1"
  chmod 644 "$1"
}

trixie() {
  object first gfx1100,gfx90a:xnack+,gfx90a:xnack-
  object second gfx1100,gfx90a:xnack+,gfx90a:xnack-
  object old gfx906
  object unlinked gfx1030,gfx1100 -fgpu-rdc

  # shellcheck disable=SC2016 # The loader expands it.
  library libtwo.so "$work"/{first,second}.o -Wl,--enable-new-dtags,-rpath,'$ORIGIN/../deps'
  library libgfx906.so "$work/old.o" -Wl,--disable-new-dtags,-rpath,/opt/old/lib
  library libmixed.so "$work"/{first,old}.o
  roc-obj-ls libtwo.so | awk '{print $1, $2}' >libtwo.roc-obj-ls.txt
  objcopy --only-keep-debug libtwo.so libtwo.debug
  chmod 644 libtwo.debug

  cp "$work/unlinked.o" rdc.o
  cp "$work/second.o" "$work/a-member-with-a-long-name.o"
  rm -f libstatic.a
  ar rcsD libstatic.a "$work/first.o" "$work/a-member-with-a-long-name.o"
  hipcc -O2 -DNAME=bare --offload-arch=gfx906 --cuda-device-only --no-gpu-bundle-output \
    -c kernel.hip -o bare.hsaco
  chmod 644 bare.hsaco

  # Given two edits at once, this patchelf garbles the sections of the symbols.
  hipcc -shared --offload-arch=gfx1100 -Wl,-z,noseparate-code "$work"/{first,second}.o -o libpatched.so
  patchelf --set-rpath /opt/a/long/way/to/the/libraries --set-soname libpatched.so libpatched.so
  chmod 644 libpatched.so

  # Only LLVM 18 writes version 1 of the compressed format, which does not state its length.
  PATH=$PATH:/usr/lib/llvm-17/bin clang-offload-bundler-18 -type=bc -compress \
    -output="$work/v1" -input=/dev/null -input=bare.hsaco \
    -targets=host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--gfx906
  cat "$work/v1" "$work/v1" >"$work/fatbin"
  objcopy -I binary -O elf64-x86-64 --rename-section .data=.hip_fatbin "$work/fatbin" compressed-v1.o
}

forky() {
  for version in 2 3; do
    export COMPRESSED_BUNDLE_FORMAT_VERSION=$version
    object first gfx1201,gfx942 --offload-compress
    object second gfx1201,gfx942 --offload-compress
    library "libcompressed-v$version.so" "$work"/{first,second}.o
  done
  object generic gfx11-generic -mcode-object-version=6
  library libgeneric.so "$work/generic.o"
  object packaged gfx1030,gfx1100 -fgpu-rdc --offload-new-driver
  cp "$work/packaged.o" new-driver.o
}

sid() {
  local name clang=(clang++-23 -O2 -fPIC -c -include ./clang23.h "--rocm-device-lib-path=$(echo /usr/lib/llvm-21/lib/clang/*/amdgcn/bitcode)")
  for name in first second; do
    "${clang[@]}" -DNAME=$name --offload-arch=gfx1100,gfx90a kernel.hip -o "$work/$name.o"
  done
  library libclang23.so "$work"/{first,second}.o
  "${clang[@]}" -DNAME=unlinked --offload-arch=gfx1030,gfx1100 -fgpu-rdc kernel.hip -o "$work/unlinked.o"
  rm -f libclang23-rdc.a
  ar rcsD libclang23-rdc.a "$work/unlinked.o"
}

case "${1:-}" in
  trixie) trixie ;;
  forky) forky ;;
  sid) sid ;;
  *) echo "usage: $0 trixie|forky|sid" >&2 && exit 2 ;;
esac
