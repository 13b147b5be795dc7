description: A wheel with a HIP kernel, built on Debian's ROCm. --export DIR gives the wheel, and --runtime a small image with it.
base: {bootstrap: trixie}
runtime-base: {bootstrap: trixie}
targets: [gfx1100]
accounts: [{name: app, groups: [video, render]}]
user: app
command: [python3, -c, "import hip_square; print(hip_square.square(7))"]
layers:
  - name: hip
    packages:
      install: [cmake, g++, hipcc, libamdhip64-dev, make]
      runtime: [libamdhip64-5]
    runtime: needed

  - name: python
    packages:
      install: [patchelf, python3-dev, python3-packaging, python3-pip, python3-pyelftools, python3-setuptools]
      runtime: [python3-pip]
    runtime: needed

  # Trixie has no auditwheel. Forky's is pure Python, so it runs here too.
  # Where pip has an index, leave out these two layers, 'build-needs' and 'from'.
  - name: forky
    needs: []
    run: sed -i 's/trixie/forky/g' /etc/apt/sources.list

  - name: auditwheel
    needs: []
    build-needs: [forky]
    packages: {unpack: [python3-auditwheel]}
    run: cp -a python3-auditwheel/usr /

  - uses: wheel
    needs: [hip, python]
    build-needs: [auditwheel]
    with: {path: project, from: system}

  - name: app
    sources: [{layer: wheel}]
    pip: ["./*.whl"]

tests:
  - name: square
    gpu: true
    run: python3 -c 'import hip_square; hip_square.square(7)'
