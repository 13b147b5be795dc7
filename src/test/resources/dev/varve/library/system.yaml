description: Makes a base pass for another system, whose only repository is on loopback.
parameters:
  id: {required: true}
  version: {required: true}
  codename: ""
  like: ""
  repository: {required: true}
layers:
  - name: system
    sources: [distribution.asc]
    run: |
      printf '%s\n' "ID=$PARAM_ID" "VERSION_ID=$PARAM_VERSION" "VERSION_CODENAME=$PARAM_CODENAME" \
        "ID_LIKE='$PARAM_LIKE'" >/usr/lib/os-release
      cp distribution.asc /etc/pki/rpm-gpg/
      key=/etc/pki/rpm-gpg/distribution.asc
      echo "deb [signed-by=$key] $PARAM_REPOSITORY/deb stable main" >/etc/apt/sources.list
      printf '%s\n' '[distribution]' "mirrorlist=$PARAM_REPOSITORY/mirrors" gpgcheck=1 "gpgkey=file://$key" \
        >/etc/yum.repos.d/distribution.repo

      # An environment that borrows the system's pip is made at once. One system keeps the slow way.
      [[ $PARAM_CODENAME == noble ]] || rm -rf /usr/lib/python3.*/ensurepip

      # The rpms of which nothing is wanted but the name: one package for each would take too long.
      cat >present.spec <<'TEXT'
      Name: present
      Version: 1
      Release: 1
      Summary: Stands for many packages
      License: none
      BuildArch: noarch
      Provides: bzip2 cmake diffutils file gcc-toolset-14-gcc-c++ make ninja-build patch
      Provides: pkgconf-pkg-config python3-pip boost-devel boost-filesystem bzip2-devel bzip2-libs clang
      Provides: compiler-rt eigen3-devel fplus-devel frugally-deep-devel half-devel json-devel libzstd
      Provides: libzstd-devel lld llvm rocm-cmake rocm-comgr rocm-comgr-devel rocm-runtime-devel
      Provides: roctracer roctracer-devel sqlite-devel sqlite-libs zlib-devel
      %description
      %files
      TEXT
      if [[ -z $PARAM_CODENAME ]]; then
        rpmbuild --quiet --define '_topdir /src' -bb present.spec
        rpm --install RPMS/noarch/*.rpm
      fi
