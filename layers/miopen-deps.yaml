description: The system's packages that the miopen layer compiles with.
parameters:
  version:
    description: MIOpen's release.
    default: 6.0.2
    variable: false
needs: []
size: 6GB
packages:
  install: [bzip2, cmake, ninja-build, patch, rocm-cmake]
  dnf:
    - boost-devel
    - bzip2-devel
    - clang
    - compiler-rt
    - eigen3-devel
    - fplus-devel
    - frugally-deep-devel
    - half-devel
    - json-devel
    - libzstd-devel
    - lld
    - llvm
    - rocblas-devel
    - rocm-comgr-devel
    - rocm-hip-devel
    - rocm-runtime-devel
    - roctracer-devel
    - sqlite-devel
    - zlib-devel
  apt:
    - hipcc
    - libamd-comgr-dev
    - libboost-filesystem-dev
    - libbz2-dev
    - libeigen3-dev
    - libfdeep-dev
    - libfplus-dev
    - libhalf-dev
    - librocblas-dev
    - libroctx-dev
    - libsqlite3-dev
    - libzstd-dev
    - nlohmann-json3-dev
    - pkg-config
    - zlib1g-dev
  optional: [ccache]
  runtime:
    # MIOpen compiles kernels as it runs, and they include HIP's headers.
    dnf: [boost-filesystem, bzip2-libs, libzstd, rocblas, rocm-comgr, rocm-hip-devel, roctracer, sqlite-libs]
    # Debian names libraries for their ABI; only these names hold from one release to the next.
    apt: [libamd-comgr-dev, libboost-filesystem-dev, librocblas-dev, libroctx-dev, libsqlite3-0]
cases:
  # Its kernels include rocRAND's headers, and those include GCC's.
  - when: version >= 6.2
    packages:
      apt: [librocrand-dev]
      dnf: [rocrand-devel]
      runtime: {apt: [g++, librocrand-dev], dnf: [gcc-c++, rocrand-devel]}
