# 'varve init' guessed this from CMakeLists.txt, without running it:
# - It needs ROCm 6.1 or later (src/ggml-hip/CMakeLists.txt:55).
# - It gets Debian forky's ROCm 6.4.3, since trixie's is older than the 6.1 that src/ggml-hip/CMakeLists.txt:55 needs.
# - It uses git, hipblas, openmp, rocblas.
# - Each option and variable of the layer 'project' has its reason beside it.
base: {bootstrap: forky}
targets: [gfx1100]
strict: true
# System packages leave these links to others that they only recommend.
allow: ["dangling-link:/usr/lib/clang/*", "dangling-link:/usr/share/*"]
layers:
  - name: hip
    packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]

  - name: rocm-libraries
    packages: [libhipblas-dev, librocblas-dev]

  - name: libraries
    packages: [git]

  - uses: opt-rocm

  - name: project
    uses: hip-project
    with: {cxx-compiler: g++}
    sources:
      - {debian: ggml, suite: forky}
    cmake:
      options:
        GGML_HIP: ON # turns HIP on
        GGML_BUILD_TESTS: OFF # it is not needed in an image
        GGML_BUILD_EXAMPLES: OFF # it is not needed in an image
        GGML_NATIVE: OFF # it would tie the image to this machine's CPU

tests:
  # Loads the project's kernels on a simulated GPU. Add one with 'run' to start a program.
  - {name: load, gpu: true}
