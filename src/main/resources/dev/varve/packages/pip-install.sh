# shellcheck shell=bash disable=SC2154 # follows pip-environment.sh
# Installs the wheels named, then builds and installs the sdists named.
export PIP_NO_INDEX=1
work=/varve/pip-install
rm -rf "$work"
mkdir -p "$work/wheels" "$work/built" "$work/sources"
shopt -s nullglob

# Installs a folder's wheels by name: given a path, pip would record it in direct_url.json.
install_wheels() {
  local wheel name version requirements=()
  for wheel in "$1"/*.whl; do
    IFS=- read -r name version _ <<<"${wheel##*/}"
    requirements+=("$name==$version")
  done
  if ((${#requirements[@]})); then
    pip install --no-deps --find-links "$1" -- "${requirements[@]}"
  fi
}

sdists=()
for file; do
  if [[ $file == *.whl ]]; then
    ln -s "$file" "$work/wheels/"
  else
    sdists+=("$file")
  fi
done
install_wheels "$work/wheels"

for file in "${sdists[@]}"; do
  # pip would unpack it under a random name, which compilers record.
  folder=$work/sources/${file##*/}.d
  "$python" -c 'import shutil, sys; shutil.unpack_archive(*sys.argv[1:])' "$file" "$folder"
  if ! pip wheel --no-deps --no-build-isolation --wheel-dir "$work/built" "$folder"/*/; then
    echo "Sdists are built offline: list what ${file##*/} needs to build, such as setuptools." >&2
    exit 1
  fi
done
install_wheels "$work/built"
