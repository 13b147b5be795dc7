description: Open MPI 5 that takes GPU memory, on ROCm and the ucx layer, from git.
parameters:
  git:
    description: The repository, which is taken with its submodules.
    default: https://github.com/ROCm/ompi.git
  commit:
    description: The commit's full hash.
    default: 697a596dde68815fe50db3c2a75a42ddb41b5ef4
  rocm:
    description: ROCm's root.
    default: /opt/rocm
  ucx:
    description: The prefix of the ucx layer.
    default: /opt/ucx
  prefix:
    description: Where to install.
    default: /opt/ompi
  options:
    description: More arguments for configure.
    default: []
  index-url:
    description: An index to use in place of pip's own, for the tools that make the manual.
needs: ["toolchain?", rocm, ucx]
size: 200MB
ccache: true
memory: {compile: 500MB}
build-packages:
  install: [autoconf, automake, flex, git, libtool, perl]
  apt: [python3-venv]
  dnf: [python3-pip]
sources:
  - {git: "${{ git }}", commit: "${{ commit }}", submodules: true}
pip:
  requirements: docs/requirements.txt
  index-url: ${{ index-url }}
  build-only: true
autotools:
  bootstrap: ./autogen.pl
  prefix: ${{ prefix }}
  options:
    - --with-rocm=${{ rocm }}
    # Below a root, configure looks only in lib and lib64.
    - {when: rocm == '/usr' and system.manager == 'apt', then: --with-rocm-libdir=/usr/lib/x86_64-linux-gnu}
    - --with-ucx=${{ ucx }}
    - --disable-oshmem
    - --with-prrte=internal
    - --with-hwloc=internal
    - --with-libevent=internal
    - --without-cuda
    - --disable-mpi-fortran
    - --without-ofi
    - ${{ options }}
cases:
  # GCC 16 finds that this function may call itself, and then cannot inline it.
  - when: system.codename in ['forky', 'sid'] and commit == '697a596dde68815fe50db3c2a75a42ddb41b5ef4'
    edits:
      - files: ompi/mca/part/persist/part_persist.h
        find: "__opal_attribute_always_inline__ static inline int\nmca_part_persist_start("
        replace: "static inline int\nmca_part_persist_start("
check: |
  ompi_info >components
  grep 'MCA pml: ucx' components
  grep 'MCA accelerator: rocm' components
paths:
  PATH: ${{ prefix }}/bin
  LD_LIBRARY_PATH: ${{ prefix }}/lib
runtime:
  - ${{ prefix }}/bin
  - ${{ prefix }}/etc
  - ${{ prefix }}/lib/**/*.so*
  - ${{ prefix }}/share/openmpi
  - ${{ prefix }}/share/pmix
  - ${{ prefix }}/share/prte
