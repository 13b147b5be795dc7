# shellcheck shell=bash
# worker.sh FOLDER CLASS_PATH ARGUMENT...: a fleet's worker. The Secret holds the arguments that all
# jobs share, and those files of the build that have credentials in them.
set -euo pipefail
secret=/varve-worker/secret
mapfile -d '' -t shared <$secret/arguments
mapfile -d '' -t files <$secret/files
for index in "${!files[@]}"; do
  install -D --mode="${files[index]%% *}" "$secret/file-$index" "${files[index]#* }"
done
mkdir -p -- "$1"
cd -- "$1"
exec java -XX:+UseSerialGC -Xms192m -Xmn96m -cp "$2" dev.varve.cli.Main build "${@:3}" "${shared[@]}"
