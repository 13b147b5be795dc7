description: CTranslate2 for ROCm, and its wheels. Get them with --export DIR.
extends: manylinux-rocm.yaml
parameters:
  checkout: {description: A checkout to build in place of the commit.}
  git: {description: The repository., default: "https://github.com/OpenNMT/CTranslate2"}
  commit: {description: The commit; this one is v4.8.1., default: 0d8bcd362ac75ef860ef161d6f0efad0ae439ff0}
x-source: &source
  path: ${{ checkout }}
  git: ${{ git }}
  commit: ${{ commit }}
layers:
  - name: ctranslate2
    uses: hip-project
    needs: [toolchain, rocm, mkl, cmake, onednn]
    with:
      <<: *source
      c-compiler: amdclang
      cxx-compiler: amdclang++
    cmake:
      options:
        CMAKE_CXX_FLAGS: -msse4.1 -Wno-deprecated-literal-operator
        CMAKE_HIP_FLAGS: -Wno-deprecated-literal-operator
        BUILD_CLI: OFF
        OPENMP_RUNTIME: COMP
        WITH_DNNL: ON
        WITH_HIP: ON

  - uses: wheel
    needs: [ctranslate2]
    with:
      <<: *source
      source: python
      interpreters: [cp39-cp39, cp310-cp310, cp311-cp311, cp312-cp312, cp313-cp313, cp314-cp314]
      python: /opt/python/${{ item }}/bin/python
      requirements: python/install_requirements.txt
      tools: []
      # No more than this, so that LLVM's OpenMP runtime is bundled.
      leave-out: /opt/rocm/lib/lib*
    prepare: cp README.md python/

tests:
  - {name: load, gpu: true}
