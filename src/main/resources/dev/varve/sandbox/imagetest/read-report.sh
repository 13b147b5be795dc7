# shellcheck shell=sh
# Prints the report. A runtime image may have no cat.
cat /varve/test/report 2>/dev/null || while IFS= read -r line; do printf '%s\n' "$line"; done </varve/test/report
