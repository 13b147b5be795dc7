# 'varve init' guessed this from CMakeLists.txt, without running it:
# - It names no oldest ROCm.
# - It gets Debian trixie's ROCm 5.7.1.
# - It uses python.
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
    packages: [python3-dev]

  - uses: opt-rocm

  - name: project
    uses: hip-project
    with: {cxx-compiler: g++}
    sources:
      - {debian: gloo, suite: forky}
    build-env:
      GLOO_ROCM_ARCH: "${{ join(targets, ';') }}" # takes the GPUs
    cmake:
      options:
        USE_ROCM: ON # turns HIP on

tests:
  # Loads the project's kernels on a simulated GPU. Add one with 'run' to start a program.
  - {name: load, gpu: true}
