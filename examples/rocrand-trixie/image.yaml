# 'varve init' guessed this from CMakeLists.txt, without running it:
# - It names no oldest ROCm.
# - It gets Debian trixie's ROCm 5.7.1.
# - It uses rocm-cmake.
# - Each option and variable of the layer 'project' has its reason beside it.
base: {bootstrap: trixie}
targets: [gfx1100]
strict: true
# System packages leave these links to others that they only recommend.
allow: ["dangling-link:/usr/lib/clang/*", "dangling-link:/usr/share/*"]
layers:
  - name: hip
    packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]

  - name: libraries
    packages: [rocm-cmake]

  - uses: opt-rocm

  - name: project
    uses: hip-project
    with: {cxx-compiler: hipcc}
    sources:
      - {debian: rocrand, suite: trixie}
    build-env:
      HCC_AMDGPU_TARGET: "${{ join(targets, ',') }}" # where hipcc is given no GPU
    cmake:
      options:
        BUILD_HIPRAND: OFF # otherwise CMake stops at CMakeLists.txt:245

tests:
  # Loads the project's kernels on a simulated GPU. Add one with 'run' to start a program.
  - {name: load, gpu: true}
