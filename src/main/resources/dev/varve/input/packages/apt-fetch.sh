# shellcheck shell=bash disable=SC2154 # follows apt-online.sh
# Downloads address $1 to file $2, which must have SHA-256 $3.
/usr/lib/apt/apt-helper "${options[@]}" -o APT::Sandbox::User=root download-file "$1" "$2" "SHA256:$3" 2>&1 |
  sed -E 's#://[^/ ]*@#://#g' >&2
