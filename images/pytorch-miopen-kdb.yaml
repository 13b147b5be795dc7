description: PyTorch for ROCm with MIOpen's precompiled kernels.
parameters:
  rocm: {description: The ROCm release., default: 6.4}
base: ubuntu:22.04
system: ubuntu 22.04
targets: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1030]
layers:
  - uses: rocm
    with:
      version: ${{ rocm }}

  - uses: pytorch
    with:
      rocm: ${{ rocm }}

  - uses: miopen-kdb
    with:
      version: ${{ rocm }}

tests:
  - name: torch
    gpu: true
    run: python3 -c "import torch; torch.ones(4, device='cuda').mul(2); torch.cuda.synchronize()"
