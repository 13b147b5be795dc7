"""Runs pip, and gives each source tree that it builds the packages that the tree asks for.

pip's own build isolation hides all that is installed. A build that imports torch then fails, or
gets the index's torch for CUDA. Here a build runs in an overlay: a virtual environment that sees
what is installed, and holds only the build requirements that are missing.

VARVE_PIP_BUILD_FILES names the folder that those are installed from; without it, they come from
the index. This runs on Python 3.6 and later, with any pip.
"""
import hashlib
import json
import os
import re
import runpy
import site
import subprocess
import sys

import pip as pip_package

PIP_VERSION = tuple(map(int, re.findall(r"\d+", pip_package.__version__)[:2]))
HERE = os.path.dirname(os.path.abspath(__file__))
DEFAULT_BUILD_SYSTEM = {"requires": ["setuptools"]}
ASK_BACKEND = """
import functools, importlib, json, os, sys
system = json.loads(sys.argv[1])
sys.path[:1] = map(os.path.abspath, system.get("backend-path", []))
module, _, path = system.get("build-backend", "setuptools.build_meta:__legacy__").partition(":")
backend = functools.reduce(getattr, filter(None, path.split(".")), importlib.import_module(module))
answer = sys.argv[2]
requirements = getattr(backend, "get_requires_for_build_wheel", lambda _: [])({})
with open(answer, "w") as out:
    json.dump(requirements, out)
"""


def run(python, *arguments):
    """Runs one of these scripts, and ends this one if it fails."""
    status = subprocess.call([python, os.path.join(HERE, arguments[0])] + list(arguments[1:]))
    if status:
        sys.exit(status)


def pip(*arguments):
    run(sys.executable, "pip_overlay.py", *arguments)


def forget_requirements():
    """The settings that say what to install have had their say. They must not reach the calls that carry it out."""
    os.environ.setdefault("VARVE_PIP_CONSTRAINT", os.environ.get("PIP_CONSTRAINT", ""))
    os.environ.update(PIP_REQUIREMENT=os.devnull, PIP_CONSTRAINT=os.devnull, PIP_REQUIRE_HASHES="0")


def unshipped():
    """The metadata of the distributions that are here only for the build, in layers that do not ship."""
    return os.environ.get("VARVE_PIP_UNSHIPPED", "").splitlines()


def read_toml(path):
    """Empty if this Python and its pip have no parser."""
    for name in "tomllib", "pip._vendor.tomli", "pip._vendor.toml", "pip._vendor.pytoml", "toml":
        try:
            parser = __import__(name, fromlist=["loads"])
        except ImportError:
            continue
        with open(path, encoding="utf-8") as text:
            return parser.loads(text.read().lstrip("\ufeff"))
    return {}


def build_system(folder):
    path = os.path.join(folder, "pyproject.toml")
    return (read_toml(path) if os.path.isfile(path) else {}).get("build-system", DEFAULT_BUILD_SYSTEM)


def provide(python, requirements):
    if not requirements:
        return
    forget_requirements()
    os.environ.update(PIP_NO_DEPS="0", PIP_NO_DEPENDENCIES="0", VARVE_PIP_UNSHIPPED="")
    if os.environ.get("VARVE_PIP_BUILD_FILES") is None or "VARVE_PIP_PINS" in os.environ:
        # Constraints also hold while build requirements are chosen. pip ignores an empty variable.
        os.environ["PIP_CONSTRAINT"] = os.environ["VARVE_PIP_CONSTRAINT"]
    if "VARVE_PIP_PINS" in os.environ:
        run(python, "pip_resolve.py", "build", *requirements)
    files = os.environ.get("VARVE_PIP_BUILD_FILES")
    # The user's settings may name another place.
    install = ["install", "--quiet", "--no-user", "--target=", "--root=/",
               "--prefix=" + os.path.dirname(os.path.dirname(python))]
    if files is None:
        run(python, "pip_overlay.py", *install, *requirements)
    elif files:
        names = [re.sub(r"\s*@\s*\S+", " ", each) for each in requirements]
        run(python, "pip_overlay.py", *install, "--no-index", "--find-links", files, *names)


def make_overlay(folder):
    """Returns the interpreter with which to build the tree in this folder."""
    name = hashlib.sha256((sys.prefix + folder).encode()).hexdigest()[:16]
    prefix = os.path.join("/varve/pip-overlays", name)
    python = os.path.join(prefix, "bin", "python")
    if os.path.exists(prefix):
        return python
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", prefix])
    below = [path for path in sys.path if path.endswith("-packages") or path in site.getsitepackages()]
    packages = os.path.join(prefix, "lib", "python%d.%d" % sys.version_info[:2], "site-packages")
    with open(os.path.join(packages, "zzz-below.pth"), "w") as out:
        out.write("import site; list(map(site.addsitedir, %r))\n" % below)

    system = build_system(folder)
    provide(python, system.get("requires", []))
    # If the backend fails here it will fail again, and pip explains that better.
    answer = os.path.join(prefix, "requirements.json")
    subprocess.call([python, "-c", ASK_BACKEND, json.dumps(system), answer], cwd=folder,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if os.path.exists(answer):
        with open(answer) as text:
            provide(python, json.load(text))
    return python


class BuildInOverlay(subprocess.Popen):
    """pip runs a backend's hook, or a setup.py, as a child process in the source tree."""

    def __init__(self, command, *more, **options):
        builds = any(re.search(r"_in_process\.py$|tokenize.*setup\.py|setup\.py.*tokenize", str(word), re.S)
                     for word in command)
        if builds and options.get("cwd"):
            python = make_overlay(os.path.abspath(options["cwd"]))
            command = [python] + list(command[1:])
            env = options["env"] = dict(options.get("env") or os.environ)
            env["PATH"] = os.pathsep.join(
                [os.path.dirname(python), os.path.dirname(sys.executable), env.get("PATH", "")])
        super().__init__(command, *more, **options)


def hide(paths):
    """pip finds what is installed by listing folders, whichever library it reads metadata with."""
    hidden, listdir = set(map(os.path.realpath, paths)), os.listdir

    def without_hidden(folder="."):
        names = listdir(folder)
        if isinstance(folder, (int, bytes)):
            return names
        real = os.path.realpath(folder)
        return [name for name in names if os.path.join(real, name) not in hidden]

    os.listdir = without_hidden


def main(arguments, adapt=None):
    """ADAPT is given the resolver of a pip that chooses or installs what ships."""
    subprocess.Popen = BuildInOverlay
    # pip reads this variable backwards: it holds the value of build_isolation.
    os.environ["PIP_NO_BUILD_ISOLATION"] = "0"
    if adapt and unshipped():
        hide(unshipped())
    if adapt and PIP_VERSION >= (20, 0):
        from pip._internal.cli.req_command import RequirementCommand
        make_resolver = RequirementCommand.make_resolver

        def make(*more, **options):
            resolver = make_resolver(*more, **options)
            adapt(resolver)
            return resolver

        RequirementCommand.make_resolver = staticmethod(make)
    sys.argv = ["pip"] + arguments
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main(sys.argv[1:])
