#!/usr/bin/env bash
# Runs in an image that was cut to gfx1100. Prints a line for each library named.
set -euo pipefail
cd /opt/check
for library; do
  echo "$library: $(./bundles gfx1100 gfx11-generic "$library"); $(./bundles gfx1030 gfx10-3-generic "$library")"
done
g++ -D__HIP_PLATFORM_AMD__ version.c -lrocsparse -o version
./version
