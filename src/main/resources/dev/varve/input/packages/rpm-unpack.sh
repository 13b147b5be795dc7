# shellcheck shell=bash
# Unpacks each rpm named at /src/NAME. Follows rpm-verify.sh.
for file; do
  folder=/src/$(rpm --query --package --nosignature --queryformat '%{NAME}' "$file")
  mkdir -p "$folder"
  # rpm2archive comes with rpm, needs no cpio, and holds files over 4 GB. Its output is compressed,
  # unless it is new enough to be told otherwise.
  if [[ $(rpm2archive --help 2>&1 || true) == *--nocompression* ]]; then
    rpm2archive --nocompression - <"$file" | tar -xf - -C "$folder" --no-same-owner
  else
    rpm2archive - <"$file" | tar -xzf - -C "$folder" --no-same-owner
  fi
done
