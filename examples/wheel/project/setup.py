import os
import shlex
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithHip(build_ext):
    """Compiles square.hip with hipcc, for the GPUs that Varve names."""

    def build_extension(self, extension):
        kernel = Path(self.build_temp, "square.o")
        kernel.parent.mkdir(parents=True, exist_ok=True)
        targets = shlex.split(os.environ["HIP_TARGETS_FLAGS"])
        self.spawn(["hipcc", *targets, "-O2", "-fPIC", "-c", "square.hip", "-o", str(kernel)])
        extension.extra_objects.append(str(kernel))
        super().build_extension(extension)


setup(
    # auditwheel bundles OpenMP's runtime, and leaves HIP's to the user's ROCm.
    ext_modules=[
        Extension("hip_square", ["module.c"], libraries=["amdhip64", "gomp", "stdc++"]),
    ],
    cmdclass={"build_ext": BuildWithHip},
)
