#!/usr/bin/env bash
# Runs in an image that was cut to gfx1100. Prints a line for each library named.
set -euo pipefail
cd /opt/check
for library; do
  echo "$library: $(./bundles gfx1100 "$library"); $(./bundles gfx1030 "$library")"
done
gcc -D__HIP_PLATFORM_AMD__ version.c -lrocsparse -o version
./version
