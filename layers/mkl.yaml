description: Intel's Math Kernel Library, with the licence files that redistributing it requires.
parameters:
  from:
    description: Intel's repositories, the system's packages (on Debian, from non-free), or conda-forge.
    default: vendor
    choices: [vendor, system, conda]
  version:
    description: Intel's release. For apt and conda, only the first two numbers count.
    default: 2025.3.0
  static:
    description: Whether conda-forge's static libraries come too, as they do from the other two sources.
    type: flag
    default: true
    variable: false
  repository:
    description: The repository's address.
    default: https://${{ if(system.manager == 'apt', 'apt', 'yum') }}.repos.intel.com/oneapi
  key:
    description: The address of its signing key.
    default: https://yum.repos.intel.com/intel-gpg-keys/GPG-PUB-KEY-INTEL-SW-PRODUCTS.PUB
  fingerprints:
    description: The keys to trust.
    default: [E9BF0AFC46D6E8B7DA5882F1BAC6F0C353D04109]
needs: []
size: 3GB
cases:
  - when: from == 'system' and system.manager != 'apt'
    error: Only Debian and Ubuntu package MKL; set 'from' to vendor or conda.
  - when: from == 'system'
    packages: {install: [libmkl-dev], runtime: [libmkl-rt]}
  - when: from == 'vendor'
    packages:
      repositories:
        - name: oneapi
          url: ${{ repository }}
          suite: ${{ if(system.manager == 'apt', 'all', '') }}
          key: {url: "${{ key }}", fingerprints: "${{ fingerprints }}"}
      apt: intel-oneapi-mkl-devel-${{ series(version) }}
      dnf: intel-oneapi-mkl-devel-${{ version }}
      runtime:
        apt: intel-oneapi-mkl-${{ series(version) }}
        dnf: intel-oneapi-mkl-${{ version }}
  - when: from == 'conda'
    conda:
      packages:
        - mkl-devel=${{ series(version) }}
        - {when: static, then: "mkl-static=${{ series(version) }}"}
      prefix: /opt/intel/conda
      activate: false
    # Intel's layout, without the environment's own libstdc++ and the like, which would hide the system's.
    run: |
      mkdir -p /opt/intel/oneapi/mkl/latest/lib
      cd /opt/intel/oneapi/mkl/latest
      ln -s /opt/intel/conda/include .
      ln -s /opt/intel/conda/lib/{cmake,pkgconfig,lib{mkl_,iomp5,omp.,tbb,hwloc}*} lib
      ln -s . lib/intel64
  - when: from != 'system'
    env:
      MKLROOT: /opt/intel/oneapi/mkl/latest
    paths:
      LD_LIBRARY_PATH: /opt/intel/oneapi/mkl/latest/lib
      CMAKE_PREFIX_PATH: /opt/intel/oneapi/mkl/latest
