description: MIOpen's precompiled kernels, put into an installed PyTorch to shorten its first run.
parameters:
  version:
    description: The ROCm release, from 6.0 to 7.1.1. It should be the one that PyTorch was built for.
    default: 6.4
  python:
    description: The interpreter whose torch gets them.
    default: python3
  gpus:
    description: The GPUs to get kernels for.
    default: ["${{ targets or ['gfx900', 'gfx906', 'gfx908', 'gfx90a', 'gfx942', 'gfx1030'] }}"]
  published:
    description: The GPUs for which this release has a package.
    default: [gfx900, gfx906, gfx908, gfx90a, gfx1030, {when: version >= 6.3, then: gfx942}]
  strict:
    description: Whether a GPU without a package is an error, rather than a warning.
    type: flag
  repository:
    description: The address below which AMD's repositories lie.
    default: https://repo.radeon.com
  key:
    description: The address of their signing key.
    default: ${{ repository }}/rocm/rocm.gpg.key
  fingerprints:
    description: The keys to trust.
    default: [CA8BB4727A47B4D09B4EE8969386B48A1A693C5C]
needs: ["pytorch?"]
size: 5GB
x-key: &key
  url: ${{ key }}
  fingerprints: ${{ fingerprints }}
x-missing: &missing >-
  ROCm ${{ version }} has no kernel database for ${{ join(without(processors(gpus), published), ', ') }},
  for which MIOpen compiles kernels on first use.
cases:
  - when: >-
      not (system.id == 'ubuntu' and system.version in [20.04, 22.04, 24.04]
      or 'rhel' in system.like and system.major in [8, 9])
    error: >-
      Kernel databases are packaged for Ubuntu 20.04, 22.04 and 24.04 and for Enterprise Linux 8 and 9,
      not for ${{ system.id }} ${{ system.version }}.
  - when: version < 6.0 or version >= 7.2 and version != 'latest'
    error: >-
      Kernel databases exist for ROCm 6.0 to 7.1.1, and there are none for ${{ version }}.
      They only shorten the first run, so leave this layer out.
  - when: system.codename == 'noble' and version < 6.2
    error: AMD's packages for Ubuntu 24.04 begin with ROCm 6.2, not ${{ version }}.
  - when: version == 'latest'
    warning: The repository 'latest' moves, and releases from 7.2 have no kernel databases.
  - when: strict and without(processors(gpus), published)
    error: *missing
  - when: without(processors(gpus), published)
    warning: *missing
packages:
  unpack: ${{ format('miopen-hip-{}kdb', only(processors(gpus), published)) }}
  repositories:
    - when: system.manager == 'apt'
      name: rocm
      url: ${{ repository }}/rocm/apt/${{ brief(version) }}
      suite: ${{ system.codename }}
      key: *key
    - when: system.manager == 'dnf'
      name: rocm
      url: ${{ repository }}/rocm/${{ if(version < 6.2, 'rhel', 'el') }}${{ system.major }}/${{ brief(version) }}/main
      key: *key
run: |
  ask='import torch; print(torch.version.hip or "none", torch.__path__[0])'
  if ! answer=$("$PARAM_PYTHON" -c "$ask"); then
    echo "$PARAM_PYTHON cannot import torch; add the pytorch layer, or set this layer's 'python'" >&2
    exit 1
  fi
  read -r hip torch <<<"${answer##*$'\n'}"
  if [[ $(cut -d. -f1,2 <<<"$hip") != "$(cut -d. -f1,2 <<<"$PARAM_VERSION")" ]]; then
    echo "varve: warning: these kernels are for ROCm $PARAM_VERSION, but torch.version.hip is $hip"
  fi
  mkdir -p "$torch/share/miopen"
  shopt -s nullglob
  for package in miopen-hip-*kdb; do
    cp -aT "$package"/opt/rocm-*/share/miopen "$torch/share/miopen"
  done
