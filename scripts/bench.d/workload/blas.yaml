extends: stack.yaml
layers:
  - {name: blas, needs: [], packages: [librocblas0]}
