# shellcheck shell=bash
# The step that init writes for a CMake project that installs nothing.
find _build -name CMakeFiles -prune \
  -o \( -name '*.so' -o -name '*.so.*' -o -name '*.a' \) -exec cp -a -t /usr/local/lib {} + \
  -o -type f -executable -exec cp -t /usr/local/bin {} +
