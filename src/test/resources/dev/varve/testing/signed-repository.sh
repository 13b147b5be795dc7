# shellcheck shell=bash
# key:                          makes the signing key; prints its fingerprint, then the public key.
# deb SUITE ORIGIN:             builds and signs the packages in /work/in as a repository.
# rpm:                          likewise.
# The last two print a tar of the repository. A package is a folder with `root`, and `control` or `spec`.
exec 3>&1 >&2
shopt -s nullglob
umask 022

key() {
  gpg --batch --quiet --passphrase '' --quick-generate-key 'Test repository' rsa2048 sign never
  gpg --list-keys --with-colons | awk -F: '$1 == "fpr" { print $10 }' >&3
  gpg --export --armor >&3
}

entry() {
  echo " $(sha256sum <"$1" | cut -c1-64) $(stat -c %s "$1") $2"
}

deb() {
  local suite=$1 origin=$2 package file index=dists/$1/main/binary-amd64/Packages
  mkdir -p pool "${index%/*}"
  : >"$index"
  for package in /work/in/*; do
    mkdir -p "$package/root/DEBIAN"
    cp "$package/control" "$package/root/DEBIAN/"
    if [[ -s $package/script ]]; then
      install -m 755 "$package/script" "$package/root/DEBIAN/postinst"
    fi
    # shellcheck disable=SC2016 # dpkg's own variables
    file=$(dpkg-deb -Zgzip --build "$package/root" "$package/deb" >&2 &&
      dpkg-deb --show --showformat 'pool/${Package}_${Version}_amd64.deb' "$package/deb")
    mv "$package/deb" "$file"
    {
      cat "$package/control"
      echo "Filename: $file"
      echo "Size: $(stat -c %s "$file")"
      echo "SHA256: $(sha256sum <"$file" | cut -c1-64)"
      echo
    } >>"$index"
  done
  {
    printf '%s\n' "Origin: $origin" "Suite: $suite" "Codename: $suite" "Date: $(date -Ru)" \
      'Architectures: amd64' 'Components: main' 'SHA256:'
    entry "$index" main/binary-amd64/Packages
  } | gpg --batch --clearsign >"dists/$suite/InRelease"
}

rpm() {
  local package
  for package in /work/in/*; do
    mkdir -p "$package/root"
    rpmbuild --quiet --define "_topdir $package" --define "root $package/root" \
      --define '__os_install_post %{nil}' --define '_build_id_links none' -bb "$package/spec"
    if [[ ! -e $package/unsigned ]]; then
      rpmsign --define '_gpg_name Test repository' --addsign "$package"/RPMS/*/*.rpm
    fi
    mv "$package"/RPMS/*/*.rpm .
  done
  createrepo_c --quiet --no-database --general-compress-type gz .
}

if [[ $1 == key ]]; then
  key
else
  trap 'rm -rf /work/in /work/out' EXIT
  mkdir -p /work/out
  cd /work/out || exit
  "$@"
  tar -cf - . >&3
fi
