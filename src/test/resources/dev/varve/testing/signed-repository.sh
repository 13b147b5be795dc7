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

# PACKAGE: adds what TestPackage.withBulk describes, and fails for a package that has no bulk.
add_bulk() {
  local folder
  [[ -e $1/bulk ]] || return
  folder=$1/root/opt/$(<"$1/bulk")
  mkdir -p "$folder"
  head -c 200000 /dev/urandom >"$folder/noise"
  ln "$folder/noise" "$folder/twin"
}

# ROOT: declares a deb's configuration files and diversions.
declare_files() {
  local file
  echo '#!/bin/sh -e' >"$1/DEBIAN/preinst"
  chmod 755 "$1/DEBIAN/preinst"
  for file in "$1"/etc/*; do echo "${file#"$1"}" >>"$1/DEBIAN/conffiles"; done
  for file in "$1"/opt/shared/*; do echo "dpkg-divert --rename ${file#"$1"}" >>"$1/DEBIAN/preinst"; done
}

deb() {
  local suite=$1 origin=$2 package codec file index=dists/$1/main/binary-amd64/Packages
  mkdir -p pool "${index%/*}"
  : >"$index"
  for package in /work/in/*; do
    mkdir -p "$package/root/DEBIAN"
    cp "$package/control" "$package/root/DEBIAN/"
    if [[ -s $package/script ]]; then
      install -m 755 "$package/script" "$package/root/DEBIAN/postinst"
    fi
    codec=gzip
    if add_bulk "$package"; then
      codec=xz
      declare_files "$package/root"
    fi
    # shellcheck disable=SC2016 # dpkg's own variables
    file=$(dpkg-deb "-Z$codec" --build "$package/root" "$package/deb" >&2 &&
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
  local package options
  for package in /work/in/*; do
    mkdir -p "$package/root"
    options=()
    if add_bulk "$package"; then
      options=(--define '_binary_payload w2.xzdio')
    fi
    rpmbuild --quiet "${options[@]}" --define "_topdir $package" --define "root $package/root" \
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
