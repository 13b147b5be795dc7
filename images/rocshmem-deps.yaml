description: GPU-aware UCX and Open MPI, which rocSHMEM builds on.
parameters:
  rocm: {description: The ROCm release., default: 7.2.0}
  rocm-root: {description: Where ROCm is., default: /opt/rocm}
  prefix: {description: "The folder that holds ucx and ompi.", default: /opt}
  shared-prefix: {description: Whether both go into the prefix itself., type: flag}
base: ubuntu:24.04
system: ubuntu 24.04
x-ucx: &ucx ${{ prefix }}${{ if(shared-prefix, '', '/ucx') }}
layers:
  - uses: toolchain

  - uses: rocm
    with:
      version: ${{ rocm }}

  - uses: ucx
    with:
      rocm: ${{ rocm-root }}
      prefix: *ucx

  - name: openmpi
    uses: openmpi-rocm
    with:
      rocm: ${{ rocm-root }}
      ucx: *ucx
      prefix: ${{ prefix }}${{ if(shared-prefix, '', '/ompi') }}

tests:
  - name: transports
    run: |
      ucx_info -b | grep rocm
      ompi_info | grep 'MCA pml: ucx'
  - name: gpu-transports
    when: targets
    gpu: true
    dispatch: false
    run: "ucx_info -d | grep 'Transport: rocm_copy'"
