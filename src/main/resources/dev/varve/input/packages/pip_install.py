"""FILE: installs, with no network, the packages that this JSON file lists; see PipInstaller.java.

Wheels go first, so that the rest can be built against them.
"""
import base64
import csv
import glob
import hashlib
import json
import os
import re
import shutil
import sys
import sysconfig
from zipfile import ZipFile, is_zipfile

from pip_overlay import pip

WORK = "/varve/pip-install"


def install(packages):
    """By name, since pip would record a file's path as where the package is from."""
    for exact in False, True:
        wheels = [each["path"] for each in packages if ("python" in each) == exact]
        if wheels:
            folder = os.path.dirname(wheels[0])
            names = ["==".join(os.path.basename(wheel).split("-")[:2]) for wheel in wheels]
            # To pip, 3.4.0+cpu is 3.4.0 already.
            pip("install", "--no-deps", "--find-links", folder, *["--force-reinstall"][:exact], "--", *names)
    for each in packages:
        if "python" in each:
            record_origin(each["path"], each["python"])


def record_origin(wheel, facts):
    """Leaves in a package's dist-info what plain pip would: see PEP 376 and PEP 610."""
    def is_its(folder):
        names = os.path.basename(folder), os.path.basename(wheel)
        return len({re.sub(r"[_.]+", "_", name.split("-")[0]).lower() for name in names}) == 1

    sites = [sysconfig.get_path("purelib"), sysconfig.get_path("platlib")] + sys.path[1:]
    folder = next(folder for site in sites for folder in glob.glob(os.path.join(glob.escape(site), "*.dist-info"))
                  if is_its(folder) and os.path.exists(os.path.join(folder, "INSTALLER")))
    inside = os.path.basename(folder) + "/"
    with open(os.path.join(folder, "RECORD"), newline="", encoding="utf-8") as text:
        rows = list(csv.reader(text))
    if not facts["requested"] and os.path.exists(os.path.join(folder, "REQUESTED")):
        os.remove(os.path.join(folder, "REQUESTED"))
        rows = [row for row in rows if row[0] != inside + "REQUESTED"]
    if facts.get("direct-url"):
        data = json.dumps(facts["direct-url"], sort_keys=True).encode()
        with open(os.path.join(folder, "direct_url.json"), "wb") as out:
            out.write(data)
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.append([inside + "direct_url.json", "sha256=" + digest, str(len(data))])
    with open(os.path.join(folder, "RECORD"), "w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows(sorted(rows))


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
    links = [os.path.join(folder, os.path.basename(path)) for path in paths]
    for path, link in zip(paths, links):
        if not os.path.exists(link):
            os.symlink(path, link)
    return links


def main(listing):
    with open(listing, encoding="utf-8") as text:
        wanted = json.load(text)
    shutil.rmtree(WORK, ignore_errors=True)
    gather(wanted["build"], "build")
    wheels = [each for each in wanted["install"] if each["path"].endswith(".whl")]
    editable = [each for each in wanted["install"] if each["editable"]]
    others = [each for each in wanted["install"] if each not in wheels + editable]

    for each, link in zip(wheels, gather([each["path"] for each in wheels], "wheels")):
        each["path"] = link
    install(wheels)
    # A lock of the first release pins no build requirements, so its sdists get none.
    pinned = wanted["build"] or all("python" in each for each in others)
    os.environ["VARVE_PIP_BUILD_FILES"] = os.path.join(WORK, "build") if pinned else ""
    for each, link in zip(others, gather([build(each) for each in others], "others")):
        each["path"] = link
    install(others)
    for each in editable:
        pip("install", "--no-deps", *options(each), "--editable", source_tree(each))


if __name__ == "__main__":
    os.environ["PIP_NO_INDEX"] = "1"
    main(sys.argv[1])
