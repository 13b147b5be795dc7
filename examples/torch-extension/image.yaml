description: A PyTorch operator with a HIP kernel, on Debian's ROCm and PyTorch. Get it with --export DIR.
base: {bootstrap: trixie}
targets: [gfx1100]
layers:
  - name: hip
    packages: [cmake, g++, hipcc, libamdhip64-dev, make]

  - uses: pytorch
    with: {from: system}

  - uses: torch-extension
    with:
      path: project
      interpreters: [python3]
    check: python3 check.py /opt/torch-extensions/libsquare.so

tests:
  - {name: load, gpu: true}
