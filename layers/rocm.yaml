description: ROCm, from AMD's repositories, the system's own packages, or TheRock's tarballs or wheels.
parameters:
  from:
    description: Where it comes from. TheRock (tarball, pip) has the releases after 7.2.
    default: vendor
    choices: [vendor, system, tarball, pip]
  version:
    description: The release, or latest. The system's packages have the version that they have.
    default: 7.2.0
  packages:
    description: What to install from AMD's repositories, or to add to the system's HIP compiler.
    default: ["${{ if(from == 'vendor', 'rocm-hip-sdk', '') }}"]
  runtime-packages:
    description: What a runtime image installs instead.
    default: ["${{ if(from == 'vendor', 'rocm-hip-libraries', '') }}"]
  repository:
    description: The address below which AMD's repositories lie.
    default: https://repo.radeon.com
  key:
    description: The address of their signing key.
    default: ${{ repository }}/rocm/rocm.gpg.key
  fingerprints:
    description: The keys to trust.
    default: [CA8BB4727A47B4D09B4EE8969386B48A1A693C5C]
  suite:
    description: The apt suite.
    default: ${{ if(system.id == 'debian', if(system.codename == 'bookworm', 'jammy', 'noble'), system.codename) }}
  graphics-version:
    description: The release of the rpm graphics repository that pairs with this ROCm.
    default: ${{ if(version == 7.2.2, 7.2.1, version) }}
  graphics-system:
    description: That repository's folder for this system.
    default: ${{ if(system.major == 9, system.version, system.major) }}
  family:
    description: The tarball's GPU family, such as gfx110X-all.
  url:
    description: The tarball's address.
    default: >-
      ${{ if(version >= 10, 'https://stable.repo.amd.com/rocm/core/tarball',
      if(version >= 7.14, 'https://repo.amd.com/rocm/tarball-multi-arch', 'https://repo.amd.com/rocm/tarball'))
      }}/therock-dist-linux-${{ family }}-${{ version }}.tar.gz
  sha256:
    description: The tarball's SHA-256.
  index-url:
    description: The index of TheRock's wheels.
    default: ${{ if(version >= 10, 'https://stable.repo.amd.com/rocm/whl-next/', 'https://repo.amd.com/rocm/whl-multi-arch/') }}
needs: []
size: ${{ if(from == 'system', '2GB', '26GB') }}
x-key: &key
  url: ${{ key }}
  fingerprints: ${{ fingerprints }}
cases:
  - when: from == 'vendor' and system.manager != 'apt' and not ('rhel' in system.like and system.major >= 8)
    error: >-
      AMD's repositories serve Ubuntu, Debian and Enterprise Linux from 8, not
      ${{ system.id }} ${{ system.version }}; set 'from' to system, tarball or pip.
  - when: from == 'vendor' and suite == 'noble' and version < 6.2
    error: AMD's packages for ${{ system.id }} ${{ system.version }} begin with ROCm 6.2, not ${{ version }}.
  - when: from == 'vendor' and version == 'latest'
    warning: The repository 'latest' moves, and drops the files that a lock names.
  - when: from == 'vendor' and version >= 7.3 and version != 'latest'
    warning: ROCm after 7.2 comes from TheRock; if ${{ version }} is not found, set 'from' to tarball or pip.
  - when: from == 'tarball' and not sha256
    error: A tarball needs 'sha256', and either 'family' or 'url'.
  - when: from == 'pip' and not targets
    error: TheRock's wheels are chosen by GPU; give the image 'targets'.

  - when: from == 'vendor'
    packages:
      install: ${{ packages }}
      runtime: ${{ runtime-packages }}
      repositories:
        - when: system.manager == 'apt'
          name: rocm
          url: ${{ repository }}/rocm/apt/${{ brief(version) }}
          suite: ${{ suite }}
          key: *key
          # Otherwise the distribution's own hipcc wins.
          priority: 600
          pin: release o=repo.radeon.com
        - when: system.manager == 'dnf'
          name: rocm
          url: ${{ repository }}/rocm/${{ if(version < 6.2, 'rhel', 'el') }}${{ system.major }}/${{ brief(version) }}/main
          key: *key
          priority: 50
        - when: system.manager == 'dnf'
          name: amdgraphics
          url: ${{ repository }}/${{ if(version < 7.0, 'amdgpu', 'graphics') }}/${{ brief(graphics-version) }}/el/${{ graphics-system }}/main/x86_64/
          key: *key
          priority: 50

  # An SDK lacks OpenMP's headers, in 7.1 the compiler too, and that takes GCC's C++ headers.
  - when: from == 'vendor' and only(packages, ['rocm-hip-sdk', 'rocm-ml-sdk'])
    packages:
      optional:
        - ${{ if(system.manager == 'apt', ['g++', 'rocm-hip-runtime-dev'], ['gcc-c++', 'rocm-hip-runtime-devel']) }}
        - rocm-openmp-sdk
    check: |
      printf '#include <%s>\n' hip/hip_runtime.h omp.h vector >kernel.hip
      echo '__global__ void kernel() {}' >>kernel.hip
      hipcc --offload-arch=gfx90a -fopenmp -c kernel.hip && exit
      if { dpkg-query --show rocm-openmp-sdk || rpm --query rocm-openmp-sdk; } &>/dev/null; then exit 1; fi
      echo "varve: warning: a kernel with OpenMP does not compile; if the lock is old, run 'varve lock --update'"

  - when: from == 'system'
    packages:
      install: ${{ packages }}
      apt: [hipcc, libamdhip64-dev]
      dnf: [hipcc, rocm-comgr-devel, rocm-hip-devel, rocm-runtime-devel]
      runtime:
        install: ${{ runtime-packages }}
        # The library's package is named for its ABI, which differs between releases.
        apt: ["${{ if(system.codename in ['bookworm', 'trixie', 'noble'], 'libamdhip64-5', 'libamdhip64-dev') }}"]
        dnf: [rocm-hip]

  - when: from == 'tarball'
    sources:
      - {url: "${{ url }}", sha256: "${{ sha256 }}", strip: 0, into: rocm}
    run: |
      mv rocm "/opt/rocm-$PARAM_VERSION"
      ln -s "rocm-$PARAM_VERSION" /opt/rocm

  - when: from == 'pip'
    packages: {apt: [python3-venv], dnf: [python3-pip]}
    pip:
      venv: /opt/rocm-${{ version }}
      index-url: ${{ index-url }}
      packages:
        # For the sdist rocm, under a lock that pins no build requirements.
        - setuptools
        - rocm[libraries,devel,${{ join(format('device-{}', processors(targets)), ',') }}]${{ if(version == 'latest', '', format('=={}', version)) }}
    run: |
      sdk=/opt/rocm-$PARAM_VERSION/bin/rocm-sdk
      "$sdk" init
      ln -s "$("$sdk" path --root)" /opt/rocm

  - when: from != 'system'
    env:
      ROCM_PATH: /opt/rocm
      HIP_PLATFORM: amd
      HIP_PATH: /opt/rocm
      HIP_CLANG_ROOT: /opt/rocm/lib/llvm
      HIP_DEVICE_LIB_PATH: /opt/rocm/${{ if(from == 'vendor', '', 'lib/llvm/') }}amdgcn/bitcode
    paths:
      PATH: /opt/rocm/bin
      LD_LIBRARY_PATH: /opt/rocm/lib
      CMAKE_PREFIX_PATH: /opt/rocm
