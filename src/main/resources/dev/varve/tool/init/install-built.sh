# shellcheck shell=bash
# The step that init writes for a project that installs nothing. Sources have the fixed time.
find . \( -name .git -o -name CMakeFiles -o -name meson-private -o -name '*.p' \) -prune \
  -o ! -newermt "@$SOURCE_DATE_EPOCH" \
  -o \( -name '*.so' -o -name '*.so.*' -o -name '*.a' \) -exec cp -a -t /usr/local/lib {} + \
  -o -type f -executable -exec cp -t /usr/local/bin {} +
