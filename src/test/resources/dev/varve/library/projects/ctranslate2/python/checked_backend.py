"""Fails without what the real setup.py needs."""
import os
import sys

import pybind11

assert os.path.exists("README.md")
assert os.path.exists("/usr/local/share/received/ctranslate2")

sys.path.append("..")
from backend import build_wheel
