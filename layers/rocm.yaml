description: ROCm, from AMD's repositories, the system's own packages, or TheRock's tarballs or wheels.
parameters:
  from:
    description: Where it comes from. The releases after 7.2 also come as a tarball and from pip.
    default: vendor
    choices: [vendor, system, tarball, pip]
  version:
    description: The release, or latest. The system's packages have the version that they have.
    default: 7.2.0
  per-gpu:
    description: Whether AMD's repositories have packages for each GPU, as they do from 7.14.
    type: flag
    default: ${{ from == 'vendor' and version >= 7.14 and version != 'latest' }}
    variable: false
  gpus:
    description: The GPUs to get such packages or wheels for. With none, the packages are for all.
    default: ["${{ devices(targets) }}"]
    variable: false
  endings:
    description: How the names of those packages end, such as 10.2-gfx1200.
    default: ["${{ if(gpus, format(join([series(version), '{}'], '-'), gpus), series(version)) }}"]
    variable: false
  packages:
    description: What to install from AMD's repositories, or to add to the system's HIP compiler.
    default: ["${{ if(per-gpu, format('amdrocm-core-sdk{}', endings), if(from == 'vendor', 'rocm-hip-sdk', '')) }}"]
  runtime-packages:
    description: What a runtime image installs instead.
    default: ["${{ if(per-gpu, format('amdrocm{}', endings), if(from == 'vendor', 'rocm-hip-libraries', '')) }}"]
  repository:
    description: The address below which AMD's repositories lie.
    default: >-
      ${{ if(not per-gpu, 'https://repo.radeon.com',
      if(version >= 10, 'https://stable.repo.amd.com/rocm', 'https://repo.amd.com/rocm/packages-multi-arch')) }}
  key:
    description: The address of their signing key.
    default: ${{ repository }}/${{ if(not per-gpu, 'rocm/rocm.gpg.key', if(version >= 10, 'gpg/packages.gpg', 'gpg/rocm.gpg')) }}
  fingerprints:
    description: The keys to trust.
    default: ["${{ if(per-gpu, 'D0F004A0025A1145C7807FCD0701EAC4D5E02107', 'CA8BB4727A47B4D09B4EE8969386B48A1A693C5C') }}"]
  suite:
    description: The apt suite.
    default: >-
      ${{ if(per-gpu, 'stable',
      if(system.id == 'debian', if(system.codename == 'bookworm', 'jammy', 'noble'), system.codename)) }}
  system-folder:
    description: The folder of the packages for each GPU, such as ubuntu2404, debian13 or rhel8/x86_64.
    default: >-
      ${{ if(system.manager == 'dnf', format('rhel{}/x86_64', system.major),
      format(if(system.id == 'debian', 'debian{}', 'ubuntu{}04'), system.major)) }}
    variable: false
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
  python:
    description: The interpreter that installs those wheels. Enterprise Linux 8's own is too old.
    default: python3
    variable: false
needs: []
size: ${{ if(from == 'system', '2GB', '26GB') }}
x-key: &key
  url: ${{ key }}
  fingerprints: ${{ fingerprints }}
x-compiles: &compiles |
  printf '#include <%s>\n' hip/hip_runtime.h omp.h vector >kernel.hip
  echo '__global__ void kernel() {}' >>kernel.hip
  hipcc --offload-arch=gfx90a -fopenmp -c kernel.hip && exit
  if { dpkg-query --show rocm-openmp-sdk || rpm --query rocm-openmp-sdk; } &>/dev/null; then exit 1; fi
  echo "varve: warning: a kernel with OpenMP does not compile; if the lock is old, run 'varve lock --update'"
x-unpack: &unpack |
  mv rocm "/opt/rocm-$PARAM_VERSION"
  ln -s "rocm-$PARAM_VERSION" /opt/rocm
x-init: &init |
  sdk=/opt/rocm-$PARAM_VERSION/bin/rocm-sdk
  "$sdk" init
  ln -s "$("$sdk" path --root)" /opt/rocm
x-find-toolset: &find-toolset |
  gxx=$(command -v g++) || true
  clang=/opt/rocm/lib/llvm/bin/clang++
  has_toolset() { [[ $gxx == /opt/rh/gcc-toolset-??/root/usr/bin/g++ && -x $clang ]]; }
# Clang looks only for the toolsets up to 13, and otherwise takes the system's much older GCC.
# It reads a file named for its target after AMD's own settings, so those stay as they are.
x-give-toolset: &give-toolset |
  if has_toolset; then
    echo "--gcc-toolchain=${gxx%/bin/g++}" >>"${clang%/*}/$("$clang" -dumpmachine).cfg"
  fi
x-links: &links |
  if has_toolset; then
    cat >gcc.cpp <<'TEXT'
  #include <filesystem>
  #include <span>
  template <int Release> std::filesystem::path name(std::span<const char> text);
  #ifdef __clang__
  int main() { return name<_GLIBCXX_RELEASE>("a/b").parent_path() != "a"; }
  #else
  template <> std::filesystem::path name<_GLIBCXX_RELEASE>(std::span<const char> text) { return text.data(); }
  #endif
  TEXT
    g++ -std=c++20 -fPIC -c gcc.cpp
    ar rcs libgcc-made.a gcc.o
    "$clang" -std=c++20 gcc.cpp libgcc-made.a -o linked && ./linked ||
      { echo "varve: ROCm's Clang cannot link C++20 with what $gxx compiles" >&2; exit 1; }
  fi
x-release: &release |
  found=$(cat /opt/rocm/core/.info/version 2>/dev/null) || true
  if [[ $found && $found. != "$PARAM_VERSION"[.-]* ]]; then
    echo "varve: warning: AMD's packages gave ROCm $found for $PARAM_VERSION, since their names hold no patch level"
  fi
cases:
  - when: from == 'vendor' and system.manager != 'apt' and not ('rhel' in system.like and system.major >= 8)
    error: >-
      AMD's repositories serve Ubuntu, Debian and Enterprise Linux from 8, not
      ${{ system.id }} ${{ system.version }}; set 'from' to system, tarball or pip.
  - when: from == 'vendor' and suite == 'noble' and version < 6.2
    error: AMD's packages for ${{ system.id }} ${{ system.version }} begin with ROCm 6.2, not ${{ version }}.
  - when: from == 'vendor' and version == 'latest'
    warning: The repository 'latest' moves, and drops the files that a lock names.
  - when: from == 'vendor' and not per-gpu and version >= 7.3 and version != 'latest'
    warning: The releases between 7.2 and 7.14 are previews; if ${{ version }} is not found, set 'from' to tarball or pip.
  - when: from == 'tarball' and not sha256
    error: A tarball needs 'sha256', and either 'family' or 'url'.
  - when: from == 'pip' and not gpus
    error: TheRock's wheels are chosen by GPU; give the image 'targets'.
  - when: from == 'pip' and 'rhel' in system.like and system.major == 8 and python == 'python3'
    warning: Enterprise Linux 8's python3 is 3.6, which is too old for TheRock's wheels; set 'python' to a newer one.

  - when: per-gpu
    packages:
      install: ${{ packages }}
      # AMD's packages need these, and do not say so.
      apt: [libatomic1, libquadmath0]
      dnf: [libatomic, libquadmath]
      # Only the debs ask for GCC's C++ headers.
      optional: ["${{ if(system.manager == 'dnf', 'gcc-c++', '') }}"]
      runtime:
        install: ${{ runtime-packages }}
        apt: [libatomic1, libquadmath0]
        dnf: [libatomic, libquadmath]
      repositories:
        - name: rocm
          url: ${{ repository }}/${{ if(version >= 10, 'core/packages/', '') }}${{ system-folder }}
          suite: ${{ if(system.manager == 'apt', suite, '') }}
          key: *key

  - when: from == 'vendor' and not per-gpu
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
    check: *compiles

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
    run: *unpack

  - when: from == 'pip'
    pip:
      python: ${{ python }}
      venv: /opt/rocm-${{ version }}
      index-url: ${{ index-url }}
      packages:
        # For the sdist rocm, under a lock that pins no build requirements.
        - setuptools
        - rocm[libraries,devel,${{ join(format('device-{}', gpus), ',') }}]${{ if(version == 'latest', '', format('=={}', version)) }}
    run: *init
  - when: from == 'pip' and python == 'python3'
    packages: {apt: [python3-venv], dnf: [python3-pip]}
  # An earlier layer's packages may hold that interpreter.
  - when: from == 'pip' and python != 'python3'
    packages: []

  # Enterprise Linux may have a GCC Toolset on PATH, as manylinux has.
  - when: from != 'system' and 'rhel' in system.like and version >= 6
    check: [*find-toolset, *links]
  - when: from == 'vendor' and 'rhel' in system.like and version >= 6
    prepare: [*find-toolset, *give-toolset]
  - when: from == 'tarball' and 'rhel' in system.like
    run: [*unpack, *find-toolset, *give-toolset]
  - when: from == 'pip' and 'rhel' in system.like
    run: [*init, *find-toolset, *give-toolset]
  - when: from == 'vendor' and 'rhel' in system.like and version >= 6 and only(packages, ['rocm-hip-sdk', 'rocm-ml-sdk'])
    check: [*find-toolset, *links, *compiles]
  - when: per-gpu
    prepare: *release
  - when: per-gpu and 'rhel' in system.like
    prepare: [*release, *find-toolset, *give-toolset]

  - when: from != 'system'
    env:
      ROCM_PATH: /opt/rocm
      HIP_PLATFORM: amd
      HIP_PATH: /opt/rocm
      HIP_CLANG_ROOT: /opt/rocm/lib/llvm
      HIP_DEVICE_LIB_PATH: /opt/rocm/${{ if(from == 'vendor' and not per-gpu, '', 'lib/llvm/') }}amdgcn/bitcode
    paths:
      PATH: /opt/rocm/bin
      LD_LIBRARY_PATH: /opt/rocm/lib
      CMAKE_PREFIX_PATH: /opt/rocm
