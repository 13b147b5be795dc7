description: manylinux with ROCm, MKL, oneDNN and Open MPI, to serve as cibuildwheel's image.
parameters:
  rocm: {description: The ROCm release., default: 7.2.0}
base: quay.io/pypa/manylinux_2_28_x86_64:2025.10.10-1
system: almalinux 8
targets: [gfx1030, gfx1100, gfx1101, gfx1102, gfx1150, gfx1151, gfx1200, gfx1201]
layers:
  - uses: toolchain
    with: {gcc-toolset: 14}

  - uses: rocm
    with:
      version: ${{ rocm }}
    paths:
      # LLVM's OpenMP runtime, which auditwheel has to find in order to bundle it.
      LD_LIBRARY_PATH: /opt/rocm/lib/llvm/lib

  - uses: mkl

  # The base has CMake 4, which refuses projects that still ask for a version before 3.5.
  - uses: cmake
    with: {version: 3.22, python: /opt/python/cp39-cp39/bin/python}

  - uses: onednn

  - uses: openmpi

  - uses: rocm-targets

tests:
  - {name: rocblas, gpu: true, files: ["**/librocblas.so*"]}
