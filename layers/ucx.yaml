description: UCX with its ROCm transport, from source.
parameters:
  git:
    description: The repository.
    default: https://github.com/ROCm/ucx.git
  commit:
    description: The commit's full hash.
    default: 18770fdc1c3b5de202d14a088a14b734d2c4bbf3
  rocm:
    description: ROCm's root.
    default: /opt/rocm
  prefix:
    description: Where to install.
    default: /opt/ucx
  options:
    description: More arguments for configure.
    default: []
needs: ["toolchain?", rocm]
size: 100MB
ccache: true
memory: {compile: 500MB}
build-packages: [autoconf, automake, libtool]
sources:
  - {git: "${{ git }}", commit: "${{ commit }}"}
autotools:
  bootstrap: ./autogen.sh
  configure: ./contrib/configure-release
  prefix: ${{ prefix }}
  options:
    - --with-rocm=${{ rocm }}
    - --enable-mt
    - --without-go
    - --without-java
    - --without-cuda
    - --without-knem
    - ${{ options }}
cases:
  - when: system.codename in ['forky', 'sid']
    # The HSA runtime has taken this library in. A later UCX no longer names it.
    prepare: sed -i 's/ -lhsakmt//' config/m4/rocm.m4
    # UCX is older than this compiler's warnings, headers and default standard.
    build-env:
      CFLAGS: -O2 -Wno-error -std=gnu17
      CXX: g++ -include stdint.h -include omp.h
# When it cannot use ROCm, configure only warns.
check: |
  if [[ ! -e $PARAM_PREFIX/lib/ucx/libuct_rocm.so ]]; then
    echo "UCX was built without its ROCm transport: $PARAM_ROCM lacks the HSA runtime or hsakmt" >&2
    exit 1
  fi
# They would make whatever links UCX ask for the libraries that only its build had.
exclude: ["**/*.la"]
paths:
  PATH: ${{ prefix }}/bin
  LD_LIBRARY_PATH: ${{ prefix }}/lib
runtime:
  - ${{ prefix }}/bin
  - ${{ prefix }}/etc
  - ${{ prefix }}/lib/**/*.so*
