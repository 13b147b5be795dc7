# shellcheck shell=bash
# Fails unless every rpm named is signed by a key in VARVE_KEYS (one file to a line) or by one that
# the image trusts. The keys go into a database apart, since an import records its time.
exec >&2
umask 022
mkdir -p /varve
keyring=$(mktemp -d /varve/keyring.XXXXXX)

# Prints the key files that the image's repositories name.
repository_keys() {
  local release
  # shellcheck source=/dev/null
  release=$(. /etc/os-release && echo "${VERSION_ID%%.*}")
  grep -hsv '^ *#' /etc/yum.repos.d/*.repo | grep -o 'file:///[^ ,]*' |
    sed -E "s#^file://##; s#[$][{]?releasever(_major)?[}]?#$release#g; s#[$][{]?basearch[}]?#$(uname -m)#g" |
    sort -u
}

while read -r key; do
  if [[ $key ]]; then
    rpmkeys --dbpath "$keyring" --import "$key"
  fi
done <<<"$VARVE_KEYS"

# From a copy: even a query writes beside an SQLite database, in a layer that may only unpack.
cp -RL "$(rpm --eval '%{_dbpath}')" "$keyring.image"
rpm --dbpath "$keyring.image" --query gpg-pubkey --queryformat '%{DESCRIPTION}\n' >"$keyring.asc" ||
  : >"$keyring.asc"
while read -r key; do
  if [[ -f $key && -s $key ]]; then
    # Distributions keep old keys that today's rpm refuses. A package that needs one fails below.
    rpmkeys --dbpath "$keyring" --import "$key" 2>/dev/null || true
  fi
done < <(echo "$keyring.asc" && repository_keys)

# An unsigned package passes with "digests OK", so the exit code does not tell.
verdicts=$(LC_ALL=C rpmkeys --dbpath "$keyring" --checksig "$@" || true)
for file; do
  if [[ $'\n'$verdicts$'\n' != *$'\n'"$file: digests signatures OK"$'\n'* ]]; then
    echo "Error: ${file##*/} is not signed by a pinned key or by one of the distribution's"
    rpmkeys --dbpath "$keyring" --checksig --verbose "$file" || true
    exit 1
  fi
done
