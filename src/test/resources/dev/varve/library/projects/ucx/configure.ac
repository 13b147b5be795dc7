#!/bin/sh -e
./configure-and-record ucx "$@"
mkdir -p files/lib/ucx
touch files/lib/libucp.so files/lib/libucp.la
# As the real one, it carries on without ROCm.
if [ -e "$(sed -n 's/^--with-rocm=//p' files/share/received/ucx)/lib/libamdhip64.so" ]; then
  touch files/lib/ucx/libuct_rocm.so
fi
