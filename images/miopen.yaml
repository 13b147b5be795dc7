description: MIOpen on Fedora's ROCm 6.0, with a build for each GPU family.
base: registry.fedoraproject.org/fedora:40
system: fedora 40
targets: [gfx900, gfx906, gfx908, gfx90a, gfx1030, gfx1100, gfx1101, gfx1102]
layers:
  - uses: rocm
    with: {from: system}

  - uses: miopen-deps

  - uses: miopen

tests:
  - {name: load, gpu: true}
