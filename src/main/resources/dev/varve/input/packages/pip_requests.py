"""ARGUMENT...: `pip install ARGUMENT...`, where a wheel may be a pattern, and --lock=FILE names a lock file."""

import glob
import os
import re
import sys
from typing import List, Optional, Tuple

import pip_locks
import pip_overlay

LOCAL_WHEEL = re.compile(r"(?!-|.*(?:://|@\s*file:))(.*\.whl)(\[[\w, .-]*\])?$")


def wheels(requirement: str) -> List[Tuple[str, str]]:
    """The path and the extras of each local wheel that a requirement names."""
    named = LOCAL_WHEEL.match(requirement)
    if not named:
        return []
    pattern = os.path.normpath(os.path.join("/src", named.group(1)))
    paths = [pattern] if os.path.isfile(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not paths:
        sys.exit("ERROR: there is no %s; add the file to the layer's 'sources'" % pattern)
    return [(path, named.group(2) or "") for path in paths]


def project(wheel: str) -> str:
    return pip_locks.canonical(os.path.basename(wheel).split("-")[0])


def values(arguments: List[str], option: str) -> List[str]:
    return [each[len(option) :] for each in arguments if each.startswith(option)]


def expand(arguments: List[str]) -> Tuple[List[str], Optional[List[pip_locks.Package]]]:
    """The arguments that pip knows, and the packages of the lock file, if one is named."""
    plain: List[str] = []
    for argument in arguments:
        if not argument.startswith("--lock"):
            plain += [path + extras for path, extras in wheels(argument)] or [argument]
    for path in values(arguments, "--lock="):
        # A wheel that is named takes the place of its project.
        given = {project(each) for each in plain if LOCAL_WHEEL.match(each)}
        locked = pip_locks.read(path, values(arguments, "--lock-extra="), values(arguments, "--lock-group="))
        return ["--no-deps"] + plain, [each for each in locked if each.name not in given]
    return plain, None


if __name__ == "__main__":
    known, packages = expand(sys.argv[1:])
    pip_overlay.main(["install"] + known + [pip_locks.requirement(each) for each in packages or []])
