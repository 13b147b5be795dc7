#!/bin/sh
# Prints the address, name, size and SHA-256 of each package of a minimal system, as apt reads them
# from signed indexes. Arguments go to apt-get. The current folder holds sources.list.
set -eu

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
apt-get "$@" -qq --print-uris install '?essential' apt
