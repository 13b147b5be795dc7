description: Open MPI from a release archive.
parameters:
  version:
    description: The release. Change sha256 with it.
    default: 4.1.6
  url:
    description: The source archive.
    default: https://download.open-mpi.org/release/open-mpi/v${{ series(version) }}/openmpi-${{ version }}.tar.bz2
  sha256:
    description: Its SHA-256.
    default: f740994485516deb63b5311af122c265179f5328a0d857a567b85db00b11e415
  prefix:
    description: Where to install.
    default: /usr/local
  ucx:
    description: The prefix of the ucx layer, to build on it.
  options:
    description: More arguments for configure.
    default: []
needs: ["toolchain?", {when: ucx, then: ucx}]
size: 100MB
ccache: true
memory: {compile: 500MB}
sources:
  - {url: "${{ url }}", sha256: "${{ sha256 }}"}
autotools:
  prefix: ${{ prefix }}
  options:
    - {when: ucx, then: "--with-ucx=${{ ucx }}"}
    - ${{ options }}
check: |
  ompi_info >components
  [[ -z $PARAM_UCX ]] || grep 'MCA pml: ucx' components
paths:
  LD_LIBRARY_PATH: ${{ prefix }}/lib
cases:
  # /usr/local/bin is on PATH already, and at the front it would hide other layers' tools.
  - when: prefix != '/usr/local'
    paths:
      PATH: ${{ prefix }}/bin
runtime:
  - ${{ prefix }}/bin
  - ${{ prefix }}/etc
  - ${{ prefix }}/lib/**/*.so*
  - ${{ prefix }}/share/openmpi
  - ${{ prefix }}/share/pmix
