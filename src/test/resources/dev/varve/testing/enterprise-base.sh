# shellcheck shell=bash
# Writes to $1 a Debian trixie that has dnf and rpm and reports itself as EL8.
read -r -d '' disguise <<'SCRIPT' || true
cat >/usr/lib/os-release <<'TEXT'
NAME="AlmaLinux"
ID="almalinux"
ID_LIKE="rhel centos fedora"
VERSION_ID="8.10"
PLATFORM_ID="platform:el8"
TEXT
mkdir -p /etc/yum.repos.d /etc/pki/rpm-gpg /tmp/release
cd /tmp/release
# dnf reads $releasever from this package, and packages with scripts require a shell.
cat >release.spec <<'TEXT'
Name: system-release
Version: 8
Release: 1
Summary: What the system provides outside rpm
License: none
BuildArch: noarch
Provides: system-release(releasever) = 8, /bin/sh, /bin/bash
%description
%files
TEXT
rpmbuild --quiet --define '_topdir /tmp/release' -bb release.spec
rpm --install RPMS/noarch/*.rpm
rm -r /tmp/release
SCRIPT
export disguise

options=(--quiet --variant=apt --format=tar)
if [[ ${VARVE_ALLOW_EXPIRED-} == true ]]; then
  options+=(--aptopt='Acquire::Check-Valid-Until "false"')
fi

# shellcheck disable=SC2016 # the hook's shell expands them
mmdebstrap "${options[@]}" \
  --include=dnf,rpm,createrepo-c,git,gpg,gpg-agent,python3-pip,python3-setuptools,python3-venv \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --customize-hook='chroot "$1" sh -ec "$disguise"' \
  trixie "$1"
