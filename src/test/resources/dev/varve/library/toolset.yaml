description: A Debian that passes for manylinux, with a real Clang, GCC 14 as a toolset, and an older GCC's files.
paths: {PATH: /opt/rh/gcc-toolset-14/root/usr/bin}
layers:
  - name: compilers
    packages: [clang-17, g++-14, libstdc++-12-dev]
    run: |
      cd /usr
      toolset=/opt/rh/gcc-toolset-14/root/usr
      for path in bin/x86_64-linux-gnu-g++-14 {lib,libexec}/gcc/x86_64-linux-gnu/14 include/{,x86_64-linux-gnu/}c++/14; do
        mkdir -p "$toolset/${path%/*}"
        mv "$path" "$toolset/$path"
      done
      mv "$toolset"/bin/{x86_64-linux-gnu-g++-14,g++}
      ln -s /usr/lib/x86_64-linux-gnu "$toolset/lib"
      printf '%s\n' ID=almalinux VERSION_ID=8.10 'ID_LIKE="rhel centos fedora"' >lib/os-release
