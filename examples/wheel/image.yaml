description: A wheel with a HIP kernel, built on Debian's ROCm. Get it with --export DIR.
base: {bootstrap: trixie}
targets: [gfx1100]
layers:
  - name: hip
    packages: [cmake, g++, hipcc, libamdhip64-dev, make]

  - name: python
    packages:
      [patchelf, python3-dev, python3-packaging, python3-pip, python3-pyelftools, python3-setuptools]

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
