# shellcheck shell=bash
# Makes a conda environment with /varve/micromamba.

# PREFIX: fails unless an environment can be made there, and prints the version of the image's glibc.
conda_prepare() {
  local glibc
  if [[ -n $(compgen -G "$1/*" || true) ]]; then
    echo "Error: $1 is there already; name another 'prefix', or list all its packages in one layer" >&2
    exit 1
  fi
  if ! glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null); then
    echo "Error: conda's packages need a base with glibc" >&2
    exit 1
  fi
  echo "${glibc##* }"
}

# PREFIX ARGUMENT...: runs 'micromamba create', and leaves nothing but the environment.
conda_create() {
  conda_prepare "$1" >/dev/null
  mkdir -p /varve/conda/home
  HOME=/varve/conda/home XDG_CACHE_HOME=/varve/conda/home CONDA_PKGS_DIRS=/varve/conda/pkgs PYTHONHASHSEED=0 \
    /varve/micromamba create --yes --no-rc --root-prefix=/varve/conda --prefix="$1" "${@:2}" >&2
  # It holds the time and the command line.
  : >"$1/conda-meta/history"
}

# PREFIX [FILE ADDRESS]...: installs those files, in that order, as if they came from those addresses.
conda_install() {
  local prefix=$1 list=/varve/conda/explicit.txt
  mkdir -p /varve/conda/pkgs
  echo @EXPLICIT >$list
  shift
  while (($#)); do
    mv -- "$1" /varve/conda/pkgs/
    echo "$2" >>$list
    shift 2
  done
  conda_create "$prefix" --offline --file=$list
}
