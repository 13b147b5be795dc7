# shellcheck shell=bash
# Programs that Debian lacks, from conda-forge. Source host.sh first. Everything here writes to stderr.

# Prints a client for conda's packages. GitHub's runners have one in $CONDA; Debian has none.
conda_client() {
  local client
  for client in micromamba mamba conda "${CONDA:-/opt/conda}/bin/conda"; do
    command -v "$client" && return
  done
  return 1
}

# conda_prefix PREFIX SPEC... installs the packages there, unless it holds just those already.
conda_prefix() {
  local prefix=$1 client
  shift
  [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]] || return 0
  client=$(conda_client) || die "install micromamba or conda, and run this again: the tests need $*"
  say "Installing $* from conda-forge"
  # A prefix cannot be moved into place, so the note of its contents comes last.
  rm -rf "$prefix"
  "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" </dev/null >&2
  echo "$*" >"$prefix/.specs"
}

# need_conda PACKAGE[=VERSION]... puts the programs of each on the PATH.
need_conda() {
  local spec prefix
  for spec; do
    # shellcheck disable=SC2154 # from host.sh
    prefix=$test_cache/conda/${spec%%=*}
    conda_prefix "$prefix" "$spec"
    PATH=$prefix/bin:$PATH
  done
}
