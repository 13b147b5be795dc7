# shellcheck shell=bash
# worker.sh FOLDER CLASS_PATH ARGUMENT...: a fleet's worker. The Secret holds the arguments that all
# jobs share, and the key of the build's local files.
set -euo pipefail
secret=/varve-worker/secret
mapfile -d '' -t shared <$secret/arguments
java -cp "$2" dev.varve.builder.fleet.SealedFiles $secret/key /varve-worker/files |
  tar --extract --directory=/ --keep-directory-symlink --same-permissions --warning=no-timestamp
mkdir -p -- "$1"
cd -- "$1"
exec java -XX:+UseSerialGC -Xms192m -Xmn96m -cp "$2" dev.varve.cli.Main build "${@:3}" "${shared[@]}"
