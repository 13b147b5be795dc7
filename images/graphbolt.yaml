description: DGL's GraphBolt extension for PyTorch on ROCm. Get its libraries with --export DIR.
parameters:
  rocm: {description: The ROCm release., default: 6.4}
  checkout: {description: A checkout of DGL to build in place of the commit.}
  bindir: {description: DGL's build folder; the libraries go in graphbolt below it., default: /opt/dgl/build}
  git: {description: The repository., default: "https://github.com/ROCm/dgl.git"}
  commit: {description: The commit; this one is on release/2.4.0.amd0., default: 1fc93b6833f301ea75737d2b4ef473369573c520}
base: ubuntu:22.04
system: ubuntu 22.04
targets: [gfx90a, gfx942]
layers:
  - uses: toolchain

  - uses: rocm
    with:
      version: ${{ rocm }}
      # The HIP SDK and MIOpen, which PyTorch's CMake files require.
      packages: [rocm-ml-sdk]

  - uses: pytorch
    with:
      rocm: ${{ rocm }}

  # GraphBolt's CMake files use features of 3.24, and Ubuntu 22.04 has 3.22.
  - uses: cmake
    with: {version: 3.31}

  # What DGL's script/install_graphbolt_deps.sh installs. The forks mend bugs that stop its build.
  - name: headers
    parameters:
      libhipcxx: 5dc0d8594bd1e6b077d83174d0f052379eb65d0d
      rocthrust: 613db9a025709fb18f2a676543a17850bd231b04
      hipcollections: 6e31da8fd309f229d28adde8583a30bb4efaf1b7
      hipcub: f342111197dd020f1c4210b16aa550b08992e97b
    hip: true
    sources:
      - {git: "https://github.com/ROCm/libhipcxx.git", commit: "${{ libhipcxx }}", into: 1-libhipcxx}
      - {git: "https://github.com/tpopp/rocThrust.git", commit: "${{ rocthrust }}", into: 2-rocThrust}
      - {git: "https://github.com/tpopp/hipCollections.git", commit: "${{ hipcollections }}", into: 3-hipCollections}
      - {git: "https://github.com/tpopp/hipCUB.git", commit: "${{ hipcub }}", into: 4-hipCUB}
    # Their CMake files download CMake modules.
    network: true
    build-packages: [ca-certificates, git]
    build-env: {CC: /opt/rocm/llvm/bin/clang, CXX: /opt/rocm/llvm/bin/clang++}
    run: |
      for project in */; do
        cmake -S "$project" -B "$project/_build" --no-warn-unused-cli -DCMAKE_INSTALL_PREFIX=/opt/rocm \
          -DCMAKE_HIP_ARCHITECTURES="$GPU_TARGETS" -DINSTALL_CUCO=ON \
          -DBUILD_TESTS=OFF -DBUILD_BENCHMARKS=OFF -DBUILD_EXAMPLES=OFF
        CMAKE_INSTALL_ALWAYS=1 cmake --build "$project/_build" --parallel "$JOBS" --target install
      done
    cases:
      - when: rocm >= 7.0
        warning: These headers are for ROCm 6; on 7, DGL keeps ROCm's hipCUB and patches rocPRIM.

  - name: graphbolt
    uses: torch-extension
    build-needs: [headers]
    with:
      path: ${{ checkout }}
      git: ${{ git }}
      commit: ${{ commit }}
      source: graphbolt
      into: ${{ bindir }}/graphbolt
    cmake:
      options:
        GPU_CACHE_BUILD_DIR: ${{ bindir }}

tests:
  - {name: load, gpu: true}
