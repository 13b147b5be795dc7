# shellcheck shell=bash disable=SC2154 # follows pip-environment.sh
# Downloads what installing the arguments takes. Prints the files' paths, then the addresses in
# pip's log.
work=$(mktemp -d /varve/pip.XXXXXX)
mkdir -p "$work/files" /src
cd /src || exit

# `pip download` ignores what is installed, and would replace a ROCm torch with the index's own.
# From 22.2 pip can say what an install would add, and then only that is downloaded.
if [[ $("$python" -m pip install --help) == *--report* ]]; then
  pip install --dry-run --report "$work/report.json" "$@"
  "$python" - "$work/report.json" "$@" >"$work/chosen.txt" <<'PYTHON'
import json, re, sys

# The report drops the credentials of a package that was named by its URL.
given = {scheme + rest: scheme + login + rest for scheme, login, rest
         in re.findall(r"(https?://)([^\s/]*@)([^\s#]+)", " ".join(sys.argv[2:]))}

for item in json.load(open(sys.argv[1], encoding="utf-8"))["install"]:
    origin = item["download_info"]
    if "archive_info" not in origin:
        sys.exit("ERROR: %s is a folder or a repository, which cannot be pinned; "
                 "build it in a run step" % item["metadata"]["name"])
    checksum = origin["archive_info"].get("hash")
    print(given.get(origin["url"], origin["url"]) + ("#" + checksum if checksum else ""))
PYTHON
  mapfile -t chosen <"$work/chosen.txt"
  if ((${#chosen[@]} == 0)); then
    exit 0
  fi
  set -- --no-deps "${chosen[@]}"
fi

pip download --dest "$work/files" --log "$work/pip.log" "$@"
for file in "$work"/files/*; do
  if [[ -f $file ]]; then
    echo "$file"
    # A project's page lists thousands of files, so only lines with this version are of interest.
    stem=${file##*/}
    grep -hsF -- "${stem%%[+!]*}" "$work/chosen.txt" "$work/pip.log" |
      grep -oE "(https?|file)://[^ '\"(),]+" || true
  fi
done
