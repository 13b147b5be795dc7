# shellcheck shell=bash
# The test that init writes for a compiled project.
if [[ -z $(find /usr/local -type f \( -executable -o -name '*.so*' -o -name '*.a' \)) ]]; then
  echo "The project installed no program or library in /usr/local." >&2
  exit 1
fi
