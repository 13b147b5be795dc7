description: Debian's rocBLAS with the kernels of one GPU out of ten, and a program that loads it.
base: {bootstrap: trixie}
targets: [gfx1100]
command: [blas-check]
layers:
  - name: hip
    packages: [cmake, g++, hipcc, libamdhip64-dev, make]

  - name: rocblas
    packages: [librocblas-dev]

  - name: project
    uses: hip-project
    with: {path: project}
    check: blas-check

tests:
  - {name: blas, run: blas-check, gpu: true}
