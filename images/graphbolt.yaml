description: DGL's GraphBolt extension for PyTorch on ROCm. Get its libraries with --export DIR.
parameters:
  rocm: {description: The ROCm release., default: 6.4}
  checkout: {description: A checkout of DGL to build in place of the commit.}
  bindir: {description: DGL's build folder; the libraries go in graphbolt below it., default: /opt/dgl/build}
base: ubuntu:22.04
system: ubuntu 22.04
targets: [gfx90a, gfx942]
layers:
  - uses: toolchain

  - uses: rocm
    with:
      version: ${{ rocm }}

  - uses: pytorch
    with:
      rocm: ${{ rocm }}

  # GraphBolt's CMake files use features of 3.24, and Ubuntu 22.04 has 3.22.
  - uses: cmake
    with: {version: 3.31}

  - name: graphbolt
    uses: torch-extension
    with:
      path: ${{ checkout }}
      git: https://github.com/ROCm/dgl.git
      # On release/2.4.x.
      commit: 45c296906601162c9b99bed5aa1dddebfef439d0
      source: graphbolt
      into: ${{ bindir }}/graphbolt
    cmake:
      options:
        GPU_CACHE_BUILD_DIR: ${{ bindir }}
        # This port reads its targets from a variable of its own.
        ROCMARCHS: ${{ targets }}
