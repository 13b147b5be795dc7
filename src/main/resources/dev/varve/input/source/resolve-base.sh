#!/bin/sh
# Asks the archives in sources.list, which the current folder holds. The first argument says for what,
# and the others go to apt-get.
#   packages  Prints the address, name, size and SHA-256 of each package of a minimal system
#   keyring   Prints the keyring of the package debian-archive-keyring
set -eu
question=$1
shift

mkdir -p etc/apt/apt.conf.d etc/apt/preferences.d etc/apt/sources.list.d \
  var/lib/apt/lists/partial var/cache/apt/archives/partial var/lib/dpkg
mv sources.list etc/apt/
: >var/lib/dpkg/status

# With Dir set this early, apt never reads the host's configuration.
cat >apt.conf <<CONF
Dir "$PWD";
Dir::State::Status "$PWD/var/lib/dpkg/status";
APT::Architecture "amd64";
APT::Architectures "amd64";
APT::Install-Recommends "false";
APT::Sandbox::User "root";
Acquire::ForceHash "SHA256";
Acquire::Languages "none";
Acquire::Retries "3";
CONF
export APT_CONFIG="$PWD/apt.conf"

apt-get "$@" --error-on=any update >&2
if [ "$question" = packages ]; then
  exec apt-get "$@" -qq --print-uris install '?essential' apt
fi
apt-get "$@" download debian-archive-keyring >&2
dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards '*/keyrings/debian-archive-keyring.*'
