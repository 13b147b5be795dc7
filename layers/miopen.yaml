description: MIOpen from source, once for all targets and once for each GPU family. x86_64 only.
parameters:
  version:
    description: The release. Give sha256 with any but 6.0.2 and 7.2.4, and give miopen-deps the same version.
    default: 6.0.2
  url:
    description: The source archive.
    default: >-
      ${{ format(if(version < 7.1, 'https://github.com/ROCm/MIOpen/archive/refs/tags/rocm-{}.tar.gz',
      'https://github.com/ROCm/rocm-libraries/releases/download/rocm-{}/miopen.tar.gz'), version) }}
  sha256:
    description: Its SHA-256.
    default: >-
      ${{ if(version == 7.2.4, '3752c7463cf58f05519b6025b303f54716aa7ff47a36dfbfa71ea4bc1be21411',
      if(version == 6.0.2, 'e6f671bd6af59f7470f42cda2ff9e77441d8f6c2105772bbf855d31da1085ffa', '')) }}
  patches:
    description: Patch files to apply.
    default: []
  fixes:
    description: Whether to mend what keeps 6.0.2 from compiling here. Fedora's patches do the same.
    type: flag
    default: ${{ version == 6.0.2 and not patches }}
  prefix:
    description: Where the default build goes.
    default: /usr
  libdir:
    description: Its library folder, below the prefix. Each family goes in rocm/FAMILY below that.
    default: ${{ if(system.manager == 'dnf', 'lib64', 'lib') }}
  flags:
    description: C++ flags. Those that GPUs lack need -Xarch_host before them.
    default: -Xarch_host -fstack-protector-strong -Xarch_host -fcf-protection
  databases:
    description: Whether to keep the tuning databases in share/miopen/db.
    type: flag
  test:
    description: Builds only gfx9, and runs its tests on this machine's GPU.
    type: flag
each: ${{ if(test, 'gfx9', ['default', families(targets)]) }}
needs: ["toolchain?", "rocm?", "miopen-deps?"]
hip:
  targets: ${{ if(item == 'default', targets, family(targets, item)) }}
  # Without Composable Kernel the library holds no device code, which only a layer that exempts files may lack.
  exempt: ["**/share/miopen/db/*"]
size: 2GB
cores: physical
ccache: true
memory: {compile: 4GB, link: 32GB}
sources:
  - {url: "${{ url }}", sha256: "${{ sha256 }}"}
patches: ${{ patches }}
edits:
  - {files: cmake/ClangTidy.cmake, find: clang-tidy, replace: "true"}
  - {when: version < 6.1, files: CMakeLists.txt, find: lbunzip2 bunzip2, replace: bunzip2}
cmake:
  generator: Ninja
  build-type: RelWithDebInfo
  prefix: ${{ prefix }}
  options:
    CMAKE_C_COMPILER: hipcc
    CMAKE_CXX_COMPILER: hipcc
    CMAKE_CXX_FLAGS: ${{ flags }}
    CMAKE_INSTALL_LIBDIR: ${{ libdir }}
    Boost_USE_STATIC_LIBS: OFF
    MIOPEN_BACKEND: HIP
    MIOPEN_BUILD_DRIVER: OFF
    # With these, every convolution loads a model. It lies among the databases, and frugally-deep 0.16 cannot read it.
    MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK: OFF
    MIOPEN_ENABLE_AI_KERNEL_TUNING: OFF
    MIOPEN_USE_COMPOSABLEKERNEL: OFF
    MIOPEN_USE_MLIR: OFF
exclude:
  - "**/install_precompiled_kernels.sh"
  - {when: test, then: "**/test_perf.py"}
  - {when: not databases, then: "**/share/miopen/db/*"}
runtime:
  - "**/libMIOpen.so.*"
  - "**/share/doc/*/LICENSE*"
cases:
  - when: not sha256
    error: MIOpen ${{ version }} needs 'sha256', the hash of its source archive.
  - when: item != 'default'
    cmake:
      prefix: ${{ prefix }}/${{ libdir }}/rocm/${{ item }}
      options: {CMAKE_INSTALL_LIBDIR: lib}
  - when: version >= 6.1
    cmake:
      options:
        BUILD_TESTING: ${{ if(test, 'ON', 'OFF') }}
  # As Fedora builds it.
  - when: version >= 6.3
    cmake:
      options: {MIOPEN_USE_HIPBLASLT: OFF}
  - when: fixes
    edits:
      # Without Composable Kernel, these name a parameter and types that do not exist.
      - {files: "src/solver/batchnorm/*_ck.cpp", find: ignore = fdesc_problem, replace: ignore = bn_problem}
      - files: src/solver/batchnorm/*_ck.cpp
        find: "#endif\n}\n\ntemplate <typename XDataType,"
        replace: "#endif\n}\n\n#if MIOPEN_USE_COMPOSABLEKERNEL\ntemplate <typename XDataType,"
      - files: src/solver/batchnorm/*_ck.cpp
        find: "InvokeParams>(bn_problem, kernel_id);\n}\n"
        replace: "InvokeParams>(bn_problem, kernel_id);\n}\n#endif\n"
      # It asks rocBLAS 2.47, which Debian 13 has, for 8-bit floats that came later.
      - {files: src/gemm_v2.cpp, find: ">= 2047000", replace: ">= 4000000"}
      - {files: src/gemm_v2.cpp, find: auto rocBlasDataType(, replace: "#if USE_ROCBLAS_GEMM_EX3\nauto rocBlasDataType("}
      - {files: src/gemm_v2.cpp, find: "type passed\");\n}\n", replace: "type passed\");\n}\n#endif\n"}
      # Only AMD's own build of Clang 17 has this option, and MIOpen goes by HIP's version.
      - files: CMakeLists.txt
        find: if(${MIOPEN_hip_VERSION_FLAT} GREATER_EQUAL 500723302)
        replace: |-
          check_cxx_compiler_flag(-fno-offload-uniform-block TAKES_UNIFORM_BLOCK)
          if(TAKES_UNIFORM_BLOCK)
              add_compile_definitions(TAKES_UNIFORM_BLOCK)
      - {files: src/comgr.cpp, find: "#if WORKAROUND_SWDEV_413293", replace: "#ifdef TAKES_UNIFORM_BLOCK"}
    # Fedora and Debian keep half.hpp at the top of the include path.
  - when: system.id == 'fedora' or system.manager == 'apt'
    edits:
      - {files: "**/*.[ch]pp", find: <half/half.hpp>, replace: <half.hpp>}
      - {files: CMakeLists.txt, find: find_path(HALF_INCLUDE_DIR half/half.hpp), replace: ""}
  - when: not test
    edits:
      - {files: CMakeLists.txt, find: add_subdirectory(test), replace: ""}
      - {files: CMakeLists.txt, find: add_subdirectory(speedtests), replace: ""}
  - when: test and not family(targets, 'gfx9')
    error: The tests are built for gfx9; add a target of that family, such as gfx90a.
  - when: test
    devices: [/dev/kfd, /dev/dri]
    # The tests' CMake files clone GoogleTest.
    network: true
    build-packages: [git]
    cmake: {targets: [all, tests]}
    check: cd _build && ctest --output-on-failure
