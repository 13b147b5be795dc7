# shellcheck shell=bash
# Writes to $1 a Debian bullseye with the tools of Enterprise Linux 8: dnf 4.5, rpm on Berkeley DB,
# bash 4.4, find 4.6, tar 1.32, Python 3.9 and pip 22. $2 holds the conda prefixes of scripts/test.
export conda=$2
read -r -d '' age <<'SCRIPT' || true
printf '%s\n' '%_dbpath /var/lib/rpm' '%_db_backend bdb' >/etc/rpm/macros
echo best=True >>/etc/dnf/dnf.conf
mkdir -p /etc/yum.repos.d /etc/pki/rpm-gpg /opt/python/cp39-cp39/bin /tmp/release
cd /tmp/release
printf '%s\n' 'Name: system-release' 'Version: 8' 'Release: 1' 'Summary: The system' 'License: none' \
  'BuildArch: noarch' 'Provides: system-release(releasever) = 8, /bin/sh, /bin/bash' %description %files >release.spec
rpmbuild --quiet --define '_topdir /tmp/release' -bb release.spec
rpm --install RPMS/noarch/*.rpm
cd /
rm -r /tmp/release

# rpm 4.14 knows no SOURCE_DATE_EPOCH.
printf '#!/bin/sh\nunset SOURCE_DATE_EPOCH\nexec /usr/bin/rpm "$@"\n' >/usr/local/bin/rpm
chmod +x /usr/local/bin/rpm
ln -s "$conda/old-python/bin/python" /opt/python/cp39-cp39/bin/python
find "$conda" -name __pycache__ -prune -exec rm -r {} +
for program in bash cmake find make ninja tar; do
  ln -sf "$conda/old-tools/bin/$program" "$(command -v "$program" || echo "/usr/bin/$program")"
done
SCRIPT
export age

options=(--quiet --variant=apt --format=tar)
if [[ ${VARVE_ALLOW_EXPIRED-} == true ]]; then
  options+=(--aptopt='Acquire::Check-Valid-Until "false"')
fi

# shellcheck disable=SC2016 # the hooks' shells expand them
mmdebstrap "${options[@]}" --include=dnf,rpm,ca-certificates,python3-pip \
  --customize-hook='mkdir -p "$1/etc/rpm" "$1$conda" && cp -a "$conda/old-python" "$conda/old-tools" "$1$conda"' \
  --customize-hook='chroot "$1" sh -ec "$age"' \
  bullseye "$1"
