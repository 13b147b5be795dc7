description: PyTorch, from its ROCm wheels or from the system's packages.
parameters:
  from:
    description: Where it comes from.
    default: pip
    choices: [pip, system]
  version:
    description: The release to get from pip.
    default: 2.8.0
  rocm:
    description: The ROCm release that the wheels were built for.
    default: 6.4
  index-url:
    description: The index that holds them.
    default: https://download.pytorch.org/whl/rocm${{ series(rocm) }}
  python:
    description: The interpreter to make the virtual environment from.
    default: python3
  venv:
    description: That environment, whose bin folder comes first on PATH.
    default: /opt/venv
needs: []
size: ${{ if(from == 'pip', '16GB', '1200MB') }}
cases:
  - when: from == 'system'
    packages:
      apt: [libtorch-dev, python3-dev, python3-torch]
      dnf: [python3-devel, python3-torch, python3-torch-devel]
      runtime: [python3-torch]
  - when: from == 'pip' and python == 'python3'
    packages:
      apt: [python3-dev, python3-venv]
      dnf: [python3-devel, python3-pip]
      runtime: {apt: [python3-venv], dnf: [python3-pip]}
  - when: from == 'pip'
    pip:
      python: ${{ python }}
      venv: ${{ venv }}
      index-url: ${{ index-url }}
      packages: torch==${{ version }}
    paths:
      PATH: ${{ venv }}/bin
check: python3 -c 'import torch; print("PyTorch", torch.__version__)'
