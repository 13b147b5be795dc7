"""A Python build backend whose wheel holds the project's contents/ folder."""
import pathlib
import re
import shutil
import sys

import setuptools  # The real projects need it, so a build without it has to fail.


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    stem = next(pathlib.Path("contents").glob("*.dist-info")).stem
    environment = pathlib.Path(sys.prefix, "pyvenv.cfg").read_text()
    manylinux = re.search(r"/opt/python/(cp\d+-cp\d+)/", environment)
    name = f"{stem}-{manylinux[1]}-linux_x86_64.whl" if manylinux else f"{stem}-py3-none-any.whl"
    archive = shutil.make_archive(pathlib.Path(wheel_directory, stem), "zip", "contents")
    shutil.move(archive, pathlib.Path(wheel_directory, name))
    return name
