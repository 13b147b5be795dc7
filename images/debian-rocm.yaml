description: ROCm, MKL, oneDNN, UCX and Open MPI from Debian's packages and sources, and a project that uses them.
base: {bootstrap: trixie, components: [main, non-free]}
targets: [gfx90a, gfx1030, gfx1100]
command: [stack-check]
layers:
  - uses: toolchain
    # mpirun looks for ssh even when it starts nothing elsewhere.
    with: {packages: [openssh-client]}
    # Open MPI links libpciaccess, whose headers come with libdrm-dev.
    packages: {runtime: [libpciaccess0, openssh-client]}

  - uses: cmake

  - uses: rocm
    with:
      from: system
      packages: [libdrm-dev, libhsakmt-dev, libnuma-dev]

  # Last of the packages, so that nothing but the project sees it.
  - uses: mkl
    with: {from: system}

  - uses: onednn
    sources:
      - debian: onednn
        suite: trixie
        sha256: 0cc51ca26c1af6a2bb1e71e378e7046f3ceb3e71791ee9d4e246d50f904a6ea6

  - uses: ucx
    with: {rocm: /usr}
    sources:
      - debian: ucx
        suite: bookworm
        sha256: 1a88e09ca1b406c046a469c2ae271d2c330050b5664c0bcd9890e26c6ef09f3c
    # Debian strips upstream's packaging files, which the makefiles still list.
    prepare: |
      mkdir -p debian
      touch debian/{rules.in,control.in,changelog.in,compat,copyright,ucx.prerm,ucx.postinst.in}
    # UCX 1.13 is older than this compiler's warnings and headers.
    build-env:
      CFLAGS: -O2 -Wno-error
      CXX: g++ -include stdint.h

  # Open MPI 4 reaches GPU memory through UCX.
  - uses: openmpi
    with:
      prefix: /opt/ompi
      ucx: /opt/ucx
      options: [--disable-mpi-fortran, --disable-oshmem]
    sources:
      - debian: openmpi
        suite: bookworm
        sha256: ddaee7dbdb01eb4fab1fda5b5e03e8bbff026711806c095c1f39bb410f99f263

  - name: project
    uses: hip-project
    with: {path: debian-rocm}
    env:
      OMPI_ALLOW_RUN_AS_ROOT: 1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
    check: |
      stack-check
      mpirun --oversubscribe -n 2 mpi-check
