description: ROCm, MKL, oneDNN, UCX and Open MPI from Debian's packages and sources, and a project that uses them.
parameters:
  rocm:
    description: Debian's ROCm. 5.7 is trixie's, and 7.2 is experimental's, on forky.
    default: 5.7
    choices: [5.7, 7.2]
base:
  bootstrap: ${{ if(rocm == 5.7, 'trixie', 'forky') }}
  components: [main, non-free]
targets: [gfx90a, gfx1030, gfx1100]
command: [stack-check]
# Debian's packages leave these links to files that only other packages make.
allow:
  - dangling-link:/etc/default/locale
  - dangling-link:/etc/vconsole.conf
  - dangling-link:/usr/lib/clang/*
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
      packages: [libdrm-dev, {when: rocm == 5.7, then: libhsakmt-dev}, libnuma-dev]
    cases:
      - when: rocm == 7.2
        packages:
          repositories: [{suite: sid, priority: 400}, {suite: experimental, priority: 500}]

  # Last of the packages, so that nothing but the project sees them.
  - uses: mkl
    with: {from: system}

  - name: rocblas
    needs: [rocm]
    packages:
      install: [librocblas-dev]
      runtime: ["${{ if(rocm == 5.7, 'librocblas0', 'librocblas5') }}"]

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
    cases:
      - when: system.codename == 'forky'
        # The HSA runtime has taken this library in.
        edits: [{files: config/m4/rocm.m4, find: " -lhsakmt", replace: " "}]
        build-env:
          CFLAGS: -O2 -Wno-error -std=gnu17
          CXX: g++ -include stdint.h -include omp.h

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
    # Open MPI 4 is older than C23.
    cases: [{when: system.codename == 'forky', build-env: {CC: gcc -std=gnu17}}]

  - name: project
    uses: hip-project
    with: {path: debian-rocm}
    env:
      OMPI_ALLOW_RUN_AS_ROOT: 1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
    check: |
      stack-check
      mpirun --oversubscribe -n 2 mpi-check

tests:
  - {name: stack, run: stack-check, gpu: true}
  - {name: load, gpu: true}
  - {name: mpi, run: mpirun --oversubscribe -n 2 mpi-check}
