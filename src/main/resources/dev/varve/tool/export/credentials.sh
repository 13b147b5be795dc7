#!/bin/bash
# Runs layer.sh with the secrets named in place of the placeholders in its URLs.
set -euo pipefail

# Percent-encodes all but letters, digits, colons and escapes, so that the shell reads none of it.
encode() {
  local LC_ALL=C text=$1
  while [[ $text ]]; do
    if [[ $text =~ ^([A-Za-z0-9._~:-]|%[[:xdigit:]]{2}) ]]; then
      printf '%s' "${text:0:1}"
    else
      printf '%%%02X' "'${text:0:1}"
    fi
    text=${text:1}
  done
}

script=$(</varve/layer.sh)
for id; do
  value=$(<"/run/secrets/$id")
  value=$(encode "$value")
  script=${script//"://$id@"/"://$value@"}
done
eval "$script"
