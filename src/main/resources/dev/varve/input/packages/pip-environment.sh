# shellcheck shell=bash
# Makes VARVE_VENV, if one is named and missing, and defines `pip_script` for it or for VARVE_PYTHON.
umask 022
# Variables, since an old pip ignores one that it does not know but refuses such an option.
export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1
export PIP_PROGRESS_BAR=off PIP_ROOT_USER_ACTION=ignore PIP_CACHE_DIR=/varve/pip-cache
export PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0
unset PYTHONSAFEPATH # the scripts beside this one import each other
# A pip that runs from its wheel, as under ensurepip, leaves its certificates there.
export TMPDIR=/varve/tmp
mkdir -p "$TMPDIR"

python=$VARVE_PYTHON
if ! command -v -- "$python" >/dev/null; then
  echo "ERROR: there is no $python; install it in a layer that this one needs, or name another" >&2
  exit 1
fi
if [[ $VARVE_VENV ]]; then
  if [[ -e $VARVE_VENV/pyvenv.cfg ]]; then
    : # an earlier layer made it
  elif "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info >= (3, 11))' 2>/dev/null; then
    # Left to itself, this venv would run ensurepip deaf to the variables above.
    "$python" -m venv --without-pip -- "$VARVE_VENV" >&2
    "$VARVE_VENV/bin/python" -m ensurepip --default-pip >&2
  elif "$python" -c 'import ensurepip' 2>/dev/null; then
    "$python" -m venv -- "$VARVE_VENV" >&2
  else
    "$python" -m venv --without-pip --system-site-packages -- "$VARVE_VENV" >&2
  fi
  python=$VARVE_VENV/bin/python
fi
if ! "$python" -c 'import pip' 2>/dev/null; then
  echo "ERROR: $VARVE_PYTHON has no pip; install it (python3-pip) in a layer that this one needs" >&2
  exit 1
fi

# Before 23.3 pip's cache holds a whole download in memory, three times over.
if "$python" -c 'import pip, re, sys; sys.exit(list(map(int, re.findall(r"\d+", pip.__version__))) >= [23, 3])'; then
  unset PIP_CACHE_DIR
  export PIP_NO_CACHE_DIR=off # the one value that every version takes for "no cache"
fi

# NAME ARGUMENT...: runs one of the Python scripts beside this one.
# pip hides a password in an address, but not always a token, and not in every version.
pip_script() {
  "$python" "/varve/$1" "${@:2}" 2>&1 | sed -u -E 's#://[^/ ]*@#://#g' >&2
}
