# shellcheck shell=bash disable=SC2154,SC2119 # follows apt-online.sh
# Prints the files that `apt-get $VARVE_VERB` would download for the packages named.
update
prefer apt "$@" "${local_files[@]}"
cd /varve/archives || exit
# apt explains a conflict on standard output.
if ! uris=$(apt-get "${options[@]}" "$VARVE_VERB" --print-uris --yes --allow-downgrades -- "${names[@]}"); then
  echo "$uris" >&2
  exit 1
fi
# A file that was named is one of the layer's sources, and needs no pin. Where a repository has the
# same version, apt names that one's file.
for file in "${local_files[@]}"; do
  uris=$(awk -v own="$(dpkg-deb --field "$file" Package)_" 'index($2, own) != 1' <<<"$uris")
done
echo "$uris"

