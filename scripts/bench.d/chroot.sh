#!/usr/bin/env bash
# chroot.sh ROOT BASE CONTEXT TARGETS: the cold build's installs and compiles, in a bare chroot. No layer
# is read, compressed or pushed. Run it in a mount namespace of its own.
set -euo pipefail
root=$1 blobs=$2/blobs/sha256

mkdir "$root"
manifest=$(jq -r '.manifests[0].digest[7:]' "$2/index.json")
for layer in $(jq -r '.layers[].digest[7:]' "$blobs/$manifest"); do
  tar --extract --file "$blobs/$layer" --directory "$root"
done
cp -R "$3/app" "$3/install-packages" "$root"
cp --remove-destination /etc/hosts /etc/resolv.conf "$root/etc"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"

# shellcheck disable=SC2016 # the inner shell expands them
ALLOW_EXPIRED=${VARVE_ALLOW_EXPIRED:-false} chroot "$root" sh -ec '
  /install-packages ccache cmake g++ make
  /install-packages hipcc libamdhip64-dev
  /install-packages libmkl-dev &
  cmake -S /app -B /build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER=clang++-17 \
    -DGPU_TARGETS="$1" -DAMDGPU_TARGETS="$1"
  cmake --build /build --target install
  wait $!' sh "$4"
