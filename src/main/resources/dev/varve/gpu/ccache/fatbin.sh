# shellcheck shell=bash
# Puts a bundle of device code into a host object that was compiled around a placeholder.
#
# The host's code does not depend on the bundle, which only fills a section. LLVM writes an object's
# sections one after another, each aligned, and then their headers. So moving the later ones by that
# rule gives the very object that the compiler would have written.

# NUMBER: sets 'bytes' to its eight bytes, the lowest first, as od prints them.
varve_little_endian() {
  printf -v bytes ' %02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) $(($1 >> 24 & 255)) \
    $(($1 >> 32 & 255)) 0 0 0
}

# OBJECT START TABLE: prints the offset, length, index and alignment of each section from START on, in
# the order in which they were written. TABLE is where their headers begin.
varve_sections_from() {
  local index=0 kind offset length alignment no_bits=8
  od -An -v -tu8 -w64 -j "$3" "$1" | while read -r kind _ _ offset length _ alignment _; do
    ((offset < $2)) || echo "$offset $((kind >> 32 == no_bits ? 0 : length)) $index $((alignment ? alignment : 1))"
    ((++index))
  done | sort -k1,1n -k2,2n -k3,3n
}

# OBJECT PLACEHOLDER BUNDLE RESULT: all are files. Fails if the object is laid out in any other way.
varve_embed_bundle() (
  set -o pipefail
  export LC_ALL=C
  local text start table headers growth sections offset length index alignment old_end new_end moved
  local bytes header shift=0 filled=''
  text=$(<"$2")
  # The object of a file without kernels or device variables holds no bundle.
  grep -qaF -e "$text" -e .hip_fatbin "$1" || { (($? == 1)) && cp "$1" "$4"; return; }
  [[ $(grep -aboF -- "$text" "$1") =~ ^([0-9]+):"$text"$ ]] || return
  start=${BASH_REMATCH[1]} old_end=${BASH_REMATCH[1]} new_end=${BASH_REMATCH[1]}
  table=$(($(od -An -tu8 -j40 -N8 "$1")))
  growth=$(($(wc -c <"$3") - ${#text}))
  sections=$(varve_sections_from "$1" "$start" "$table") || return
  mapfile -t headers < <(od -An -v -tx1 -w64 -j "$table" "$1")
  { head -c "$start" "$1" && cat "$3" && tail -c +$((start + ${#text} + 1)) "$1"; } >"$4" || return

  while read -r offset length index alignment; do
    (((old_end + alignment - 1) / alignment * alignment == offset)) || return
    moved=$(((new_end + alignment - 1) / alignment * alignment))
    if ((moved - offset != shift)); then
      shift=$((moved - offset))
      truncate -s "$new_end" "$4" && truncate -s "$moved" "$4" && tail -c +$((offset + 1)) "$1" >>"$4" || return
    fi
    [[ $index != table ]] || break
    old_end=$((offset + length)) new_end=$((moved + length)) header=${headers[index]}
    varve_little_endian "$moved"
    header=${header:0:24*3}$bytes${header:32*3}
    if ((offset == start && length > 0)); then
      # Older versions of Clang end the bundle with a NUL.
      ((length - ${#text} <= 1)) || return
      filled=yes shift=$growth new_end=$((new_end + growth))
      varve_little_endian $((length + growth))
      header=${header:0:32*3}$bytes${header:40*3}
    fi
    headers[index]=$header
  done <<<"$sections"$'\n'"$table 0 table 8"

  [[ $filled ]] && truncate -s "$moved" "$4" && printf %b "${headers[@]// /\\x}" >>"$4" || return
  varve_little_endian "$moved"
  printf %b "${bytes// /\\x}" | dd of="$4" bs=1 seek=40 conv=notrunc status=none
)
