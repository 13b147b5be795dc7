description: MPICH from source. An HPC site can bind its own MPICH-compatible library in its place.
parameters:
  url:
    description: A source archive. If empty, Debian's is taken, which needs a Debian base.
  sha256:
    description: The archive's SHA-256.
  suite:
    description: The Debian suite of that source.
    default: trixie
  prefix:
    description: Where to install.
    default: /opt/mpich
  fortran:
    description: Whether to build the Fortran bindings.
    type: flag
  options:
    description: More arguments for configure.
    default: []
needs: ["toolchain?"]
size: 60MB
ccache: true
memory: {compile: 1GB}
build-packages:
  install: [perl, python3]
  apt: [{when: fortran, then: gfortran}]
  dnf: [{when: fortran, then: gcc-gfortran}]
sources:
  - {when: url, url: "${{ url }}", sha256: "${{ sha256 }}"}
  - {when: not url, debian: mpich, suite: "${{ suite }}", sha256: "${{ sha256 }}"}
autotools:
  prefix: ${{ prefix }}
  options:
    # Plain sockets, which need no other library: the site's MPI brings the fast network.
    - --with-device=ch3:nemesis
    - --disable-static
    - {when: not fortran, then: --disable-fortran}
    - ${{ options }}
check: |
  cat >sum.c <<'TEXT'
  #include <mpi.h>
  int main(int count, char **words) {
    int one = 1, sum;
    MPI_Init(&count, &words);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return sum != 2;
  }
  TEXT
  mpicc -o sum sum.c
  mpiexec -n 2 ./sum
paths:
  PATH: ${{ prefix }}/bin
  LD_LIBRARY_PATH: ${{ prefix }}/lib
runtime:
  - ${{ prefix }}/bin
  - ${{ prefix }}/lib/*.so*
