# shellcheck shell=bash
# Makes VARVE_VENV, if one is named and missing, and defines `pip` for it or for VARVE_PYTHON.
umask 022
# Variables, since an old pip ignores one that it does not know but refuses such an option.
export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1
export PIP_PROGRESS_BAR=off PIP_ROOT_USER_ACTION=ignore PIP_CACHE_DIR=/varve/pip-cache
export PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0

python=$VARVE_PYTHON
if ! command -v -- "$python" >/dev/null; then
  echo "ERROR: there is no $python; install it in a layer that this one needs, or name another" >&2
  exit 1
fi
if [[ $VARVE_VENV ]]; then
  if [[ -e $VARVE_VENV/pyvenv.cfg ]]; then
    : # an earlier layer made it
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

# pip hides a password in an address, but not always a token, and not in every version.
pip() {
  "$python" -m pip "$@" 2>&1 | sed -u -E 's#://[^/ ]*@#://#g' >&2
}

mkdir -p /varve
