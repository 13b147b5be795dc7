description: A CMake project that holds HIP code, from a checkout or a commit. It sees every layer above.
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
  prefix:
    description: Where to install.
    default: /usr/local
  build-type:
    description: CMake's build type.
    default: Release
  c-compiler:
    description: The C compiler. If empty, CMake chooses.
  cxx-compiler:
    description: The C++ compiler. If empty, CMake chooses.
    default: hipcc
hip: true
ccache: true
memory: {compile: 2GB}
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
cmake:
  source: ${{ source }}
  prefix: ${{ prefix }}
  build-type: ${{ build-type }}
cases:
  - when: c-compiler
    cmake: {options: {CMAKE_C_COMPILER: "${{ c-compiler }}"}}
  - when: cxx-compiler
    cmake: {options: {CMAKE_CXX_COMPILER: "${{ cxx-compiler }}"}}
