"""FILE: one `pip install` of the wheels that this JSON file lists, as if pip had chosen them itself.

pip is given their paths, so that it compares no name or version. It would then order them by name,
take each for requested, and record its path as its origin; see PEP 376 and PEP 610.
"""

import base64
import csv
import hashlib
import json
import os
import sys
import tempfile
from typing import Any, Dict, List
from urllib.parse import unquote

import pip_overlay

with open(sys.argv[1], encoding="utf-8") as listing:
    PACKAGES: Dict[str, Dict[str, Any]] = {each["path"]: each for each in json.load(listing)}
replace, mkdtemp = os.replace, tempfile.mkdtemp


def record_origin(folder: str) -> None:
    """Leaves in a dist-info what plain pip would."""
    origin = os.path.join(folder, "direct_url.json")
    if not os.path.exists(origin):
        return
    with open(origin, encoding="utf-8") as text:
        path = unquote(json.load(text)["url"][len("file://") :])
    if PACKAGES[path].get("local"):
        return
    facts = PACKAGES[path].get("python", {"requested": True})
    dropped = ["direct_url.json"] + ([] if facts["requested"] else ["REQUESTED"])
    inside = os.path.basename(folder) + "/"
    with open(os.path.join(folder, "RECORD"), newline="", encoding="utf-8") as text:
        rows = [row for row in csv.reader(text) if row[0] not in [inside + name for name in dropped]]
    for name in set(dropped) & set(os.listdir(folder)):
        os.remove(os.path.join(folder, name))
    if facts.get("direct-url"):
        data = json.dumps(facts["direct-url"], sort_keys=True).encode()
        with open(origin, "wb") as out:
            out.write(data)
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.append([inside + "direct_url.json", "sha256=" + digest, str(len(data))])
    with open(os.path.join(folder, "RECORD"), "w", newline="", encoding="utf-8") as record:
        csv.writer(record).writerows(sorted(rows))


def replace_and_record(source: str, target: str) -> None:
    """A RECORD is the last file that pip puts in place, wherever its settings have it install."""
    replace(source, target)
    if str(target).endswith(".dist-info/RECORD"):
        record_origin(os.path.dirname(target))


def make_folder(*arguments: Any, **options: Any) -> Any:
    """With a target, pip compiles bytecode in a temporary folder, whose name the bytecode keeps."""
    if options.get("prefix") != "pip-target-":
        return mkdtemp(*arguments, **options)
    folder = os.path.join(tempfile.gettempdir(), "pip-target")
    os.mkdir(folder)
    return folder


def keep_order(resolver: Any) -> None:
    paths = list(PACKAGES)
    unordered = resolver.get_installation_order

    def ordered(chosen: Any) -> List[Any]:
        return sorted(unordered(chosen), key=lambda each: paths.index(unquote(each.link.url_without_fragment[7:])))

    resolver.get_installation_order = ordered


vars(os).update(replace=replace_and_record)
vars(tempfile).update(mkdtemp=make_folder)
pip_overlay.main(["install", "--no-deps", "--force-reinstall", "--", *PACKAGES], keep_order)
