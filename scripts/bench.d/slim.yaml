description: Debian's largest ROCm libraries, with the code of every GPU.
base: {bootstrap: forky}
layers:
  - name: hip
    packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]
  - name: libraries
    packages: [librocblas-dev, librocsolver-dev, librocsparse-dev]
