description: GCC, make, ccache and the tools that unpack and patch sources.
parameters:
  gcc-toolset:
    description: On Enterprise Linux, the GCC Toolset to use in place of the system's GCC, such as 14.
  packages:
    description: More packages to install.
    default: []
needs: []
size: 400MB
packages:
  install: [bzip2, file, make, patch, "${{ packages }}"]
  apt: [g++, gcc, libc6-dev, perl, pkg-config]
  dnf:
    - diffutils
    - pkgconf-pkg-config
    - {when: not gcc-toolset, then: [gcc, gcc-c++]}
  # Enterprise Linux has it only in EPEL.
  optional: [ccache]
  runtime:
    apt: [libgomp1, libstdc++6]
    dnf: [libgomp, libstdc++]
cases:
  - when: gcc-toolset and 'rhel' not in system.like
    error: GCC Toolsets are for Enterprise Linux, not ${{ system.id }}; leave out gcc-toolset.
  - when: gcc-toolset
    packages:
      install:
        - gcc-toolset-${{ gcc-toolset }}-gcc
        - gcc-toolset-${{ gcc-toolset }}-gcc-c++
      # ROCm's clang takes the C++ headers from the system's GCC.
      optional: [gcc-c++]
      # manylinux patches the toolset's files, and an upgrade would undo that.
      hold: ["gcc-toolset-${{ gcc-toolset }}-*"]
    paths:
      PATH: /opt/rh/gcc-toolset-${{ gcc-toolset }}/root/usr/bin
      # Without this, ROCm's clang does not find the toolset's libraries.
      LIBRARY_PATH: /opt/rh/gcc-toolset-${{ gcc-toolset }}/root/usr/lib/gcc/x86_64-redhat-linux/${{ gcc-toolset }}
