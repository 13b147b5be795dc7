# shellcheck shell=bash
# Sets `local_files` to the debs or rpms that VARVE_FILES names: paths or patterns, one to a line.
local_files=()
while read -r pattern; do
  [[ $pattern ]] || continue
  [[ $pattern == /* ]] || pattern=/src/${pattern#./}
  if [[ -f $pattern ]]; then
    local_files+=("$pattern")
  elif found=$(compgen -G "$pattern"); then
    mapfile -t -O "${#local_files[@]}" local_files < <(LC_ALL=C sort <<<"$found")
  else
    echo "Error: there is no $pattern; add the file to the layer's 'sources'" >&2
    exit 1
  fi
done <<<"${VARVE_FILES-}"
