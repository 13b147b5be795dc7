#!/bin/bash
# Removes the files that a layer removed, which COPY cannot do.
set -euo pipefail
PATH=/usr/sbin:/usr/bin:/sbin:/bin
cd /
xargs --null --no-run-if-empty rm -rf -- </varve/removed
rm -rf /varve
