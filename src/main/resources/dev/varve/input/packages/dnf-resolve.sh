# shellcheck shell=bash disable=SC2154 # follows dnf-online.sh
# Downloads what installing the packages named takes. Prints for each file, between tabs: name,
# version, architecture, origin (three fields) and path.
mkdir -p /varve/dnf/packages
prefer dnf "$@" "${local_files[@]}"
dnf "${options[@]}" --setopt=destdir=/varve/dnf/packages install --downloadonly "${names[@]}" >&2

# dnf copies a file that was named, but that is one of the layer's sources, and needs no pin.
for file in "${local_files[@]}"; do
  rm -f -- "/varve/dnf/packages/${file##*/}"
done
shopt -s globstar nullglob
files=(/varve/dnf/**/*.rpm)
if ((${#files[@]} == 0)); then
  exit 0
fi

describe() {
  rpm --query --package --nosignature --nodigest --queryformat "$@"
}

exact=$(describe '%{NAME}-%{EPOCHNUM}:%{VERSION}-%{RELEASE}.%{ARCH}\n' "${files[@]}")
mapfile -t packages <<<"$exact"
locations=$(query --location "${packages[@]}")
read_mirror_lists
declare -A address
while read -r location; do
  name=${location##*/}
  address[$name]=$location
  address[$(printf '%b' "${name//%/\\x}")]=$location
done <<<"$locations"

for file in "${files[@]}"; do
  if [[ -z ${address[${file##*/}]-} ]]; then
    echo "Error: no repository gives an address for ${file##*/}" >&2
    exit 1
  fi
  describe '%{NAME}\t%{EVR}\t%{ARCH}\t' "$file"
  printf '%s\t%s\n' "$(origin "${address[${file##*/}]}")" "$file"
done
