description: An /opt/rocm that leads to Debian's ROCm, for projects that expect AMD's layout. It sees every layer above.
run: |
  shopt -s nullglob
  bitcode=$(printf '%s\n' /usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode | sort -V | tail -n 1)
  if [[ -z $bitcode || -e /opt/rocm ]]; then
    echo "varve: this layer needs Debian's hipcc in a layer above it, and no /opt/rocm" >&2
    exit 1
  fi
  llvm=${bitcode%/lib/clang/*}
  mkdir -p /opt/rocm/{.info,include,lib/cmake,llvm/bin}
  cd /opt/rocm
  dpkg-query --show --showformat '${Version}\n' libamdhip64-dev | grep -oE '^[0-9.]+' >.info/version
  ln -s /usr/{bin,share} "${bitcode%/bitcode}" .
  # As a link to /usr/include, it would put C's headers before C++'s for whoever passes it with -isystem.
  ln -s /usr/include/{amd,half,hip,hsa,migraphx,miopen,rccl,roc,thrust}* include
  ln -s "$llvm"/lib llvm
  ln -s ../llvm lib
  # Debian's hipcc calls the compiler by its versioned name, or in its versioned folder.
  ln -s ../llvm "lib/${llvm##*/}"
  ln -sf "$llvm"/bin/* /usr/bin/clang*-"${llvm##*-}" llvm/bin
  ln -sf /usr/lib/x86_64-linux-gnu/lib{amd,hip,hsa,MIOpen,rccl,roc}*.so* lib
  # A CMake package finds its files from its own path, which a link would falsify.
  for file in /usr/lib/x86_64-linux-gnu/cmake/{amd,AMD,hip,hsa,miopen,rccl,roc}*/*.cmake; do
    stub=lib/cmake/${file#*/cmake/}
    mkdir -p "${stub%/*}"
    echo "include(\"$file\")" >"$stub"
  done
env:
  ROCM_PATH: /opt/rocm
  HIP_PLATFORM: amd
  HIPCXX: /opt/rocm/llvm/bin/clang++
runtime: []
