description: Debian's rocBLAS and rocSPARSE of ROCm 7.2, with the code of every GPU.
base: {bootstrap: forky}
layers:
  - name: libraries
    packages:
      install: [librocblas5, librocsparse1]
      repositories: [{suite: sid, priority: 400}, {suite: experimental, priority: 500}]
