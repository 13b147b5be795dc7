# shellcheck shell=bash
# Asks the installed Varve, so that the completions are never those of another version.
eval "$(varve completion)"
