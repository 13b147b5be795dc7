description: Links in /opt/rocm to Debian's ROCm, for projects that expect AMD's layout.
run: |
  bitcode=$(find /usr/lib -path '/usr/lib/llvm-*/amdgcn/bitcode' -type d | sort -V | tail -n 1)
  if [[ -z $bitcode || -e /opt/rocm ]]; then
    echo "varve: this layer needs Debian's hipcc in a layer above it, and no /opt/rocm" >&2
    exit 1
  fi
  mkdir -p /opt/rocm/.info
  cd /opt/rocm
  ln -s /usr/{bin,include,share} "${bitcode%/bitcode}" .
  ln -s /usr/lib/x86_64-linux-gnu lib
  ln -s "${bitcode%/lib/clang/*}" llvm
  dpkg-query --show --showformat '${Version}\n' libamdhip64-dev | grep -oE '^[0-9.]+' >.info/version
env:
  ROCM_PATH: /opt/rocm
  HIP_PLATFORM: amd
  HIPCXX: /opt/rocm/llvm/bin/clang++
