# shellcheck shell=sh
# Prints the certificate authorities that the image trusts, if any.
mkdir -p /varve
for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem; do
  if [ -s "$bundle" ]; then
    exec cat "$bundle"
  fi
done
