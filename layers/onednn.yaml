description: oneDNN from source; by default a static library with only what inference needs.
parameters:
  version:
    description: The release. Change sha256 with it.
    default: 3.10.2
  url:
    description: The source archive.
    default: https://github.com/uxlfoundation/oneDNN/archive/refs/tags/v${{ version }}.tar.gz
  sha256:
    description: Its SHA-256.
    default: 58a7399c86789bf3756117072ed946d764ba59dd1480f0e42efd4f9b6b7b9a64
  prefix:
    description: Where to install.
    default: /usr/local
  library-type:
    description: The kind of library.
    default: STATIC
    choices: [STATIC, SHARED]
  workload:
    description: INFERENCE leaves out the backward passes.
    default: INFERENCE
    choices: [INFERENCE, TRAINING]
  primitives:
    description: The primitives to build, or ALL.
    default: [CONVOLUTION, REORDER]
needs: ["toolchain?", "cmake?"]
size: 200MB
ccache: true
memory: {compile: 1500MB}
sources:
  - {url: "${{ url }}", sha256: "${{ sha256 }}"}
cmake:
  prefix: ${{ prefix }}
  options:
    ONEDNN_LIBRARY_TYPE: ${{ library-type }}
    ONEDNN_BUILD_EXAMPLES: OFF
    ONEDNN_BUILD_TESTS: OFF
    ONEDNN_BUILD_GRAPH: OFF
    ONEDNN_ENABLE_WORKLOAD: ${{ workload }}
    ONEDNN_ENABLE_PRIMITIVE: ${{ primitives }}
check: ls "$PARAM_PREFIX"/lib*/libdnnl.*
runtime:
  - ${{ prefix }}/lib*/libdnnl.so.*
  - ${{ prefix }}/share/doc/dnnl
