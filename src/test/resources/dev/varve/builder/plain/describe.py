"""Prints a line for each file of this container, and for each of its variables."""

import hashlib
import os
import re
import stat

NOT_FILES = {"/dev", "/proc", "/project", "/src", "/sys", "/varve"}
# No recipe writes here, so a size says enough.
UNREAD = re.compile(r"/usr/(s?bin|share|lib/(?!python3/dist-packages/))|/opt/old/lib/(?!.*site-packages/)|.*/pip/")


def content(path: str, facts: os.stat_result) -> str:
    if stat.S_ISLNK(facts.st_mode):
        return os.readlink(path)
    if not stat.S_ISREG(facts.st_mode):
        return ""
    if UNREAD.match(path):
        return str(facts.st_size)
    with open(path, "rb") as file:
        data = file.read()
    return repr(data) if path.startswith("/seen/") else hashlib.md5(data).hexdigest()


def describe(folder: str) -> None:
    for entry in os.scandir(folder):
        path, facts = entry.path, entry.stat(follow_symlinks=False)
        if path in NOT_FILES:
            continue
        names = sorted(os.listxattr(path, follow_symlinks=False))
        attributes = [(name, os.getxattr(path, name, follow_symlinks=False)) for name in names]
        print(f"{path} {facts.st_mode:o} {facts.st_uid}:{facts.st_gid} {attributes} {content(path, facts)}")
        if stat.S_ISDIR(facts.st_mode):
            describe(path)


describe("/")
for variable, value in os.environ.items():
    print(f"${variable} {value}")
