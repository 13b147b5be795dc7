description: A project's wheel for each interpreter, repaired by auditwheel without ROCm's libraries. Exports them.
parameters:
  path:
    description: The checkout, if it is given. Otherwise git is used, or else the image file's folder.
  ignore:
    description: What to leave out of the checkout.
    default: [.git, /build, /dist, /wheelhouse, "*.lock"]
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
    description: The folder in the project that holds pyproject.toml or setup.py.
    default: .
  interpreters:
    description: One wheel is built for each.
    default: [python3]
  python:
    description: The program for an item of interpreters.
    default: ${{ item }}
  from:
    description: Where the build's tools come from. With system, layers above hold pip, auditwheel and all else.
    default: pip
    choices: [pip, system]
  packages:
    description: What the project needs in order to build. The build has no network, so list it all.
    default: [setuptools, wheel]
  requirements:
    description: Files in the project that list more of that.
    default: []
  repair:
    description: Whether auditwheel bundles libraries and tags the wheel. Otherwise it is for linux_x86_64, and bundles none.
    type: flag
    default: true
  tools:
    description: What repairs the wheel. [] if the base has auditwheel, as manylinux does.
    default: [auditwheel>=6.3, patchelf]
  index-url:
    description: An index to use in place of pip's own.
  platform:
    description: The platform tag. If empty, the base's AUDITWHEEL_PLAT, or else the oldest that is true. linux_x86_64 suits any glibc.
  leave-out:
    description: Patterns of the libraries not to bundle, by path or, wherever they lie, by name.
    default:
      - /opt/rocm/lib/lib*
      # A * also matches slashes; the digit keeps this from matching lib/llvm/lib.
      - /opt/rocm-*[0-9]/lib/lib*
      - ${{ format('lib{}*', ['MIOpen', 'amd_comgr', 'amdhip64', 'hsa-', 'hsakmt', 'rccl', 'rocm_', 'rocm-']) }}
      - ${{ format('libhip{}*', ['blas', 'fft', 'rand', 'rtc', 'solver', 'sparse', 'tensor']) }}
      - ${{ format('libroc{}*', ['alution', 'blas', 'fft', 'profiler', 'rand', 'solver', 'sparse', 'tracer', 'tx']) }}
  provided:
    description: Patterns of more such libraries, which other wheels provide. A second copy of PyTorch's would crash.
    default:
      - "*/torch/lib/*"
      - ${{ format('lib{}.so*', ['c10', 'c10_*', 'shm', 'torch']) }}
      - ${{ format('libtorch_{}.so*', ['cpu', 'cuda', 'global_deps', 'hip', 'python']) }}
each: ${{ interpreters }}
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
cases:
  - when: from == 'pip' and python == 'python3'
    build-packages: {apt: [python3-dev, python3-venv], dnf: [python3-devel, python3-pip]}
  - when: from == 'pip'
    pip:
      python: ${{ python }}
      packages: [pip, "${{ packages }}", {when: repair, then: "${{ tools }}"}]
      requirements: ${{ requirements }}
      index-url: ${{ index-url }}
      build-only: true
run: |
  python=python # The build-only environment's, which is first on PATH.
  [[ $PARAM_FROM == pip ]] || python=$PARAM_PYTHON
  if [[ ${VARVE_COMPILERS-} ]]; then
    # PyTorch looks for ROCm beside the first hipcc on PATH, and calls that by its whole path.
    if hipcc=$(type -P hipcc); then
      export ROCM_HOME=${ROCM_HOME:-${ROCM_PATH:-$(realpath "$(dirname "$(realpath "$hipcc")")/..")}}
      export PYTORCH_NVCC=${PYTORCH_NVCC:-ccache $hipcc}
    fi
    PATH=$VARVE_COMPILERS:$PATH
  fi
  "$python" -m pip wheel --verbose --no-cache-dir --no-index --no-deps --no-build-isolation \
    --wheel-dir _built "./$PARAM_SOURCE"
  if [[ $PARAM_REPAIR != true ]]; then
    mv _built _repaired
    exit
  fi
  mapfile -t patterns < <(printf '%s\n' "$PARAM_LEAVE_OUT" "$PARAM_PROVIDED" | grep .)
  repair=(auditwheel repair ${PARAM_PLATFORM:+--plat "$PARAM_PLATFORM"})
  if [[ $PARAM_PLATFORM == linux_* ]]; then
    # auditwheel refuses this tag. So it keeps the wheel's own, and its policies lose their limits.
    unlimited='import json, runpy
  def loads(*text, real=json.loads, **options):
      data = real(*text, **options)
      for policy in data if isinstance(data, list) else []:
          for limits in policy["symbol_versions"].values() if "symbol_versions" in policy else []:
              limits.clear()
      return data
  json.loads = loads
  runpy.run_module("auditwheel", run_name="__main__")'
    read -ra repair < <(sed -n '1s/^#!//p' "$(type -P auditwheel)")
    repair+=(-c "$unlimited" repair --no-update-tags)
  fi
  if ! "${repair[@]}" "${patterns[@]/#/--exclude=}" --wheel-dir _repaired _built/*.whl; then
    echo "varve: auditwheel failed. If this system is newer than it knows, build on an older one," \
      "or set 'platform: linux_x86_64', or 'repair: false' to bundle nothing" >&2
    exit 1
  fi
export: _repaired/*.whl
