#!/usr/bin/env bash
# Makes the rpm databases in this folder. Needs Debian's rpm, sqlite3 and db-util.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# package NAME FILES [TAG] installs a package of that many files below /opt/NAME.
package() {
  cat >"$work/spec" <<SPEC
Name: $1
Version: 1.2
Release: 3.el8
${3:-}
Summary: A fixture
License: Apache-2.0
%description
%install
mkdir -p %{buildroot}/opt/$1
for n in \$(seq $2); do touch %{buildroot}/opt/$1/file\$n; done
%files
/opt/$1
SPEC
  rpmbuild --quiet -bb --define "_topdir $work" --define "_buildhost localhost" "$work/spec"
  rpm --dbpath "$work/db" --install --justdb --nodeps "$work/RPMS/x86_64/$1"-1.2-*.rpm
}

# Enough rows for a tree of pages, and one row that overflows onto many.
for n in 1 2 3 4 5 6; do package "small$n" 1; done
# Scanners judge only the packages that name the system's vendor.
package large 200 $'Epoch: 2\nVendor: AlmaLinux'
rpm --dbpath "$work/db" --erase --justdb small6
sqlite3 "$work/db/rpmdb.sqlite" 'PRAGMA wal_checkpoint(TRUNCATE)' >/dev/null
gzip -9n <"$work/db/rpmdb.sqlite" >rpmdb.sqlite.gz

# This rpm only reads Berkeley DB, so Berkeley DB's own tool stores the same headers.
mkdir "$work/bdb"
{
  printf '%s\n' VERSION=3 format=bytevalue type=hash db_pagesize=4096 HEADER=END ' 00000000' ' 07000000'
  sqlite3 "$work/db/rpmdb.sqlite" \
    "SELECT printf(' %02x000000', hnum) || char(10) || ' ' || lower(hex(blob)) FROM Packages"
  echo DATA=END
} | db_load "$work/bdb/Packages"
gzip -9n <"$work/bdb/Packages" >Packages.gz
rpm --dbpath "$work/bdb" --define '_db_backend bdb_ro' --query --all \
  --queryformat '%{NAME} %{EVR} %{ARCH}\n' | sort >rpm-qa.txt
