# shellcheck shell=bash
# Prints path and content, each ended by NUL, of the files named and of those in the folders named.
for path; do
  for file in "$path" "$path"/*; do
    if [[ -f $file ]]; then
      printf '%s\0%s\n\0' "$file" "$(<"$file")"
    fi
  done
done
