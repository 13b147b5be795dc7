#!/usr/bin/env bash
# build.sh FOLDER: compiles what Varve brings into containers, for the classes in that folder. Maven runs this.
set -euo pipefail
mkdir -p "$1"/imagetest
out=$(cd "$1" && pwd)
cd "$(dirname "$0")"

# Debian's name for a compiler that builds for x86-64, on any processor.
compiler=${VARVE_CC:-$(command -v x86_64-linux-gnu-gcc || echo cc)}
if [[ $("$compiler" -dumpmachine 2>/dev/null) != x86_64*linux* ]]; then
  echo "error: building Varve needs a C compiler for x86-64 Linux; install gcc, or name one in VARVE_CC" >&2
  exit 1
fi

flags=(-std=gnu11 -O2 -D_GNU_SOURCE -U_FORTIFY_SOURCE -Wall -Wextra -Wshadow -Werror -fno-stack-protector
  -nostdlib -s '-Wl,--build-id=none')

# Linked without libc, a library asks for no symbol version, and so loads under an older glibc than
# the one it was built on. Before glibc 2.34, dlsym and pthread_create lay in libraries of their own.
link_library() {
  "$compiler" "${flags[@]}" -fPIC -fvisibility=hidden -I. -shared -o "$@" \
    -Wl,--no-as-needed -l:libdl.so.2 -l:libpthread.so.0
}

for library in driver probe tracer; do
  link_library "$out/imagetest/$library.so" report.c "$library"/*.c
done

# The toolbox carries this one.
link_library "$out/hook.so" cmake/hook.c
"$compiler" "${flags[@]}" -ffreestanding -fno-strict-aliasing -fno-pie -static -Xassembler "-I$out" \
  -o "$out/toolbox" toolbox/*.c
rm "$out/hook.so"
