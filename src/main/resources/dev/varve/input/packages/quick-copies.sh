# shellcheck shell=bash
# Puts the copy that QuickCopies has lent, where there is one, in the place of each package named.
use_quick_copies() {
  local file
  for file; do
    if [[ -e /varve/quick$file ]]; then
      mv -f -- "/varve/quick$file" "$file"
    fi
  done
}
