#!/usr/bin/env bash
# Runs the Varve that this file was unpacked with. It may be linked to from anywhere.
set -euo pipefail
self=$(readlink -f -- "$0")
lib=${self%/*/*}/lib
# shellcheck source=src/dist/launch.sh
source "$lib/launch.sh"
launch "$lib/varve.jar" "${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/varve-jvm" "$@"
