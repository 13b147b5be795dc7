description: A CMake extension of PyTorch with HIP code, once for each interpreter. Exports its libraries.
parameters:
  path:
    description: The checkout, if it is given. Otherwise git is used, or else the image file's folder.
  ignore:
    description: What to leave out of the checkout.
    default: [.git, /build, "*.lock"]
  git:
    description: The repository, which is taken with its submodules.
  commit:
    description: The commit's full hash.
  ref:
    description: A tag or a branch, if no commit is given. The lock pins it.
  keep-git:
    description: Whether the project gets its git history, as one that takes its version from git needs.
    type: flag
    default: false
  source:
    description: The folder in the project that holds CMakeLists.txt.
    default: .
  interpreters:
    description: The interpreters to build for, each as PYTHON_INTERP. With none, the project chooses.
    default: []
  into:
    description: The folder in which the *.so files are collected.
    default: /opt/torch-extensions
each: ${{ interpreters or 'default' }}
hip: true
ccache: true
memory: {compile: 4GB}
sources:
  - when: path or not git
    path: ${{ path or '.' }}
    ignore: ${{ ignore }}
    keep-git: ${{ keep-git }}
  - when: git and not path
    git: ${{ git }}
    commit: ${{ commit }}
    ref: ${{ ref }}
    submodules: true
    keep-git: ${{ keep-git }}
build-env: {CC: hipcc, CXX: hipcc}
cmake:
  source: ${{ source }}
  install: false
  options: {USE_HIP: ON, CMAKE_VERBOSE_MAKEFILE: ON}
cases:
  - when: interpreters
    cmake: {options: {PYTHON_INTERP: "${{ item }}"}}
run: |
  mkdir -p "$PARAM_INTO"
  for library in _build/*.so; do
    cp "$library" "$PARAM_INTO"
    # Two builds that give one name then conflict, even if their bytes are the same.
    echo "$PARAM_ITEM" >"$PARAM_INTO/.${library##*/}.interpreter"
  done
export: ${{ into }}/*.so
