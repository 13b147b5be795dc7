# A small HIP program on Debian's ROCm. It needs no registry, no vendor repository and no GPU.
base: {bootstrap: trixie}
targets: [gfx90a, gfx1030, gfx1100]
command: [hip-hello]
layers:
  - name: hip
    packages: [cmake, g++, hipcc, libamdhip64-dev, make]

  - name: hello
    hip: true
    sources:
      - path: hip-hello
    cmake:
      options: {CMAKE_CXX_COMPILER: hipcc}
    check: hip-hello
tests:
  - {name: hello, run: hip-hello, gpu: true}
