"""FILE: installs, with no network, the packages that this JSON file lists; see PipInstaller.java.

Wheels go first, so that the rest can be built against them.
"""
import email
import glob
import json
import os
import re
import shutil
import subprocess
import sys
from zipfile import ZipFile, is_zipfile

from pip._vendor.packaging.requirements import Requirement

import pip_overlay
import pip_requests
from pip_locks import canonical
from pip_overlay import pip

WORK = "/varve/pip-install"


def install(packages):
    """In the order given, and each in place of what is installed: to pip, 3.4.0+cpu is 3.4.0 already."""
    if packages:
        listing = os.path.join(WORK, "wheels.json")
        with open(listing, "w", encoding="utf-8") as out:
            json.dump(packages, out)
        pip_overlay.run(sys.executable, "pip_pinned.py", listing)


def requirements(package):
    """The names that a wheel needs here, without its extras."""
    if not package["path"].endswith(".whl"):
        return []
    with ZipFile(package["path"]) as wheel:
        name = next(each for each in wheel.namelist() if re.match(r"[^/]+\.dist-info/METADATA$", each))
        lines = email.message_from_bytes(wheel.read(name)).get_all("Requires-Dist", [])
    stated = [Requirement(line) for line in lines]
    return [canonical(each.name) for each in stated if not each.marker or each.marker.evaluate({"extra": ""})]


def in_order(packages):
    """As the lock says. One that has no order gets each package after those that it needs."""
    if all(each.get("python", {}).get("order") for each in packages):
        return sorted(packages, key=lambda each: each["python"]["order"])
    waiting = {canonical(each["name"]): each for each in packages}
    lacking = {canonical(os.path.basename(path).split("-")[0].rsplit(".egg", 1)[0])
               for path in pip_overlay.unshipped()} - set(waiting)
    ordered = []

    def place(name):
        if name in lacking:
            sys.exit("ERROR: the lock lacks %s, which only a build-only layer has; run 'varve lock --update'" % name)
        package = waiting.pop(name, None)
        if package:
            for need in requirements(package):
                place(need)
            ordered.append(package)

    for name in sorted(waiting, reverse=True):
        place(name)
    return ordered


def files(package):
    with ZipFile(package["path"]) as wheel:
        return {name for name in wheel.namelist() if not name.endswith("/")}


def source_tree(package):
    """pip would unpack an archive under a random name, which compilers record."""
    folder = package["path"]
    if not os.path.isdir(folder):
        archive, folder = folder, os.path.join(WORK, "sources", package["name"])
        shutil.unpack_archive(archive, folder, "zip" if is_zipfile(archive) else "tar")
        for member in ZipFile(archive).infolist() if is_zipfile(archive) else []:
            if member.external_attr >> 16 & 0o111:
                os.chmod(os.path.join(folder, member.filename), 0o755)
        top = glob.glob(os.path.join(folder, "*"))
        if len(top) == 1 and os.path.isdir(top[0]):
            folder = top[0]
    return os.path.join(folder, package.get("python", {}).get("direct-url", {}).get("subdirectory", ""))


def options(package):
    return package.get("python", {}).get("options", [])


def build(package):
    folder = os.path.join(WORK, "built", package["name"])
    pip("wheel", "--no-deps", "--wheel-dir", folder, *options(package), source_tree(package))
    return glob.glob(os.path.join(folder, "*.whl"))[0]


def gather(paths, name):
    """Links files into one folder, for --find-links."""
    folder = os.path.join(WORK, name)
    os.makedirs(folder)
    for path in paths:
        link = os.path.join(folder, os.path.basename(path))
        if not os.path.exists(link):
            os.symlink(path, link)


def target():
    """The folder that pip's settings name to install into, if any."""
    if pip_overlay.PIP_VERSION < (20, 0):
        return os.environ.get("PIP_TARGET")
    from pip._internal.commands import create_command
    return create_command("install").parse_args([])[0].target_dir


def unpinned(named, packages):
    """Those of the named wheels that another layer has built, as plain pip would record them."""
    pinned = {canonical(each["name"]) for each in packages}
    found = []
    for path in sorted({path for path, _ in named if pip_requests.project(path) not in pinned}):
        if any(each["name"] == pip_requests.project(path) for each in found):
            sys.exit("ERROR: two of the wheels are of %s; name one" % pip_requests.project(path))
        found.append({"name": pip_requests.project(path), "path": path, "editable": False, "local": True})
    return found


def require_dependencies(named):
    """A wheel may have come to need more than was pinned for it."""
    names = [pip_requests.project(path) + extras for path, extras in named]
    script = ["pip_report.py", os.path.join(WORK, "report.json")] if pip_overlay.PIP_VERSION >= (20, 0) else ["pip_overlay.py", "install"]
    os.environ.update(PIP_FIND_LINKS=WORK, PIP_UPGRADE="0", PIP_FORCE_REINSTALL="0", PIP_IGNORE_INSTALLED="0")
    check = subprocess.run([sys.executable, os.path.join(pip_overlay.HERE, script[0])] + script[1:] + names,
                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT, universal_newlines=True)
    if check.returncode:
        sys.exit("ERROR: the wheels need a package that is not pinned; run 'varve lock --update' for this layer, "
                 "or add it to the Python lock file\n" + check.stdout)


def main(listing):
    with open(listing, encoding="utf-8") as text:
        wanted = json.load(text)
    shutil.rmtree(WORK, ignore_errors=True)
    gather(wanted["build"], "build")
    packages = in_order(wanted["install"])
    named = [wheel for requirement in wanted["wheels"] for wheel in pip_requests.wheels(requirement)]
    packages += unpinned(named, packages)
    wheels = [each for each in packages if each["path"].endswith(".whl")]
    editable = [each for each in packages if each["editable"]]
    others = [each for each in packages if each not in wheels + editable]

    if not packages and target():
        os.makedirs(os.path.join("/src", target()), exist_ok=True)
    # In a target, a second call would skip the folders that the first made.
    at_once = others and target()
    install([] if at_once else wheels)
    # A lock of the first release pins no build requirements, so its sdists get none.
    pinned = wanted["build"] or all("python" in each for each in others)
    os.environ["VARVE_PIP_BUILD_FILES"] = os.path.join(WORK, "build") if pinned else ""
    for each in others:
        each["path"] = build(each)
    # A wheel that pip installs later than one of those has the last word on the files that they share.
    again, written = [], set()
    for each in packages if others else []:
        if each in others or (each in wheels and (at_once or files(each) & written)):
            again.append(each)
            written |= files(each)
    install(again)
    for each in editable:
        pip("install", "--no-deps", *options(each), "--editable", source_tree(each))
    if named and not target():
        require_dependencies(named)


if __name__ == "__main__":
    os.environ["PIP_NO_INDEX"] = "1"
    pip_overlay.forget_requirements()
    main(sys.argv[1])
