description: CMake, from the system's packages or at a chosen version from pip.
parameters:
  version:
    description: The version to get from pip, such as 3.22. If empty, the system's package.
  python:
    description: The interpreter that runs pip.
    default: python3
  index-url:
    description: An index to use in place of pip's own.
  prefix:
    description: Where pip's CMake goes. Its bin folder comes first on PATH.
    default: /opt/cmake-${{ version }}
needs: []
size: 150MB
runtime: []
cases:
  - when: not version
    packages: {install: [cmake], runtime: []}
  - when: version and python == 'python3'
    packages: {apt: [python3-venv], dnf: [python3-pip], runtime: []}
  - when: version
    pip:
      python: ${{ python }}
      venv: ${{ prefix }}/venv
      index-url: ${{ index-url }}
      packages: cmake==${{ version }}.*
    # Links, so that the environment's python and pip stay off PATH.
    run: |
      mkdir -p "$PARAM_PREFIX/bin"
      ln -s ../venv/bin/{cmake,cpack,ctest} "$PARAM_PREFIX/bin"
    check: cmake --version
    paths:
      PATH: ${{ prefix }}/bin
