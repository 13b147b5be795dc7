"""Chooses what a pylock.toml (PEP 751) or a uv.lock installs for this interpreter. Nothing is resolved."""

import importlib
import os
import platform
import re
import sys
from typing import Any, Dict, Iterable, Iterator, List, NamedTuple, Optional, Set, Tuple
from urllib.parse import parse_qs, quote, unquote, urlsplit

import pip_overlay

Table = Dict[str, Any]


class Package(NamedTuple):
    name: str
    version: str
    url: str
    hash: str = ""  # as sha256=HEX
    subdirectory: str = ""
    direct: bool = True  # false if it comes from an index


def requirement(package: Package) -> str:
    fragments = [package.hash, package.subdirectory and "subdirectory=" + package.subdirectory]
    fragment = "&".join(filter(None, fragments))
    return "%s @ %s%s" % (package.name, package.url, fragment and "#" + fragment)


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def packaging(module: str) -> Any:
    return importlib.import_module("pip._vendor.packaging." + module)


def holds(marker: Optional[str], chosen: Dict[str, Set[str]]) -> bool:
    """Most versions of pip know no sets in markers, so those tests are answered first."""

    def answer(variable: str, name: str, negated: bool) -> str:
        return 'os_name %s "posix"' % ("==" if (canonical(name) in chosen.get(variable, ())) != negated else "!=")

    text = marker or 'os_name == "posix"'
    text = re.sub(
        r"""["']([\w.-]+)["']\s+(not\s+)?in\s+(extras|dependency_groups)\b""",
        lambda test: answer(test.group(3), test.group(1), bool(test.group(2))),
        text,
    )
    text = re.sub(
        r"""\bextra\s*([=!])=\s*["']([\w.-]+)["']""",
        lambda test: answer("extra", test.group(2), test.group(1) == "!"),
        text,
    )
    return bool(packaging("markers").Marker(text).evaluate())


def require_known(kind: str, asked: Iterable[str], known: Iterable[str]) -> None:
    for name in sorted(set(asked) - set(map(canonical, known))):
        sys.exit("ERROR: the lock file has no %s '%s'; it has: %s" % (kind, name, ", ".join(sorted(known)) or "none"))


def require_python(what: str, specifier: Optional[str]) -> None:
    if not packaging("specifiers").SpecifierSet(specifier or "").contains(platform.python_version(), True):
        sys.exit("ERROR: %s is for Python %s, and this is %s" % (what, specifier, platform.python_version()))


def address(file: Table, folder: str) -> str:
    return str(file.get("url") or "file://" + quote(os.path.normpath(os.path.join(folder, file["path"]))))


def checksum(file: Table) -> str:
    hashes = file.get("hashes") or dict([file["hash"].split(":", 1)] if "hash" in file else [])
    return next(("%s=%s" % (kind, hashes[kind]) for kind in ("sha256", "sha512", "sha384") if kind in hashes), "")


def distribution(entry: Table, folder: str, direct: bool) -> Package:
    """The wheel that pip would prefer, or else the sdist."""
    ranks = {str(tag): rank for rank, tag in reversed(list(enumerate(packaging("tags").sys_tags())))}

    def rank(wheel: Table) -> int:
        name = wheel.get("name") or unquote(os.path.basename(urlsplit(address(wheel, folder)).path))
        tags = packaging("tags").parse_tag("-".join(name[: -len(".whl")].split("-")[-3:]))
        return min(ranks.get(str(tag), sys.maxsize) for tag in tags)

    usable = sorted((wheel for wheel in entry.get("wheels", []) if rank(wheel) < sys.maxsize), key=rank)
    file = usable[0] if usable else entry.get("sdist")
    if not file:
        sys.exit("ERROR: the lock file has no wheel of %s for this Python and system, and no sdist" % entry["name"])
    return Package(
        canonical(entry["name"]), entry.get("version", ""), address(file, folder), checksum(file), "", direct
    )


def of_pylock(lock: Table, folder: str, extras: Set[str], groups: Set[str]) -> Iterator[Package]:
    if not str(lock.get("lock-version")).startswith("1."):
        sys.exit("ERROR: expected a pylock.toml of version 1, found %s" % lock.get("lock-version"))
    require_known("extra", extras, lock.get("extras", []))
    require_known("group", groups, lock.get("dependency-groups", []))
    chosen = {"extras": extras, "dependency_groups": groups | set(map(canonical, lock.get("default-groups", [])))}
    if not any(holds(marker, chosen) for marker in lock.get("environments") or [None]):
        sys.exit("ERROR: the lock file is only for %s" % " or ".join(lock["environments"]))
    for entry in lock.get("packages", []):
        if not holds(entry.get("marker"), chosen):
            continue
        require_python(entry["name"], entry.get("requires-python"))
        place = entry.get("vcs") or entry.get("directory") or entry.get("archive")
        if not place:
            yield distribution(entry, folder, False)
            continue
        url = address(place, folder)
        if "vcs" in entry:
            url = "%s+%s@%s" % (place["type"], url, place["commit-id"])
        yield Package(
            canonical(entry["name"]), entry.get("version", ""), url, checksum(place), place.get("subdirectory", "")
        )


def reached(lock: Table, extras: Set[str], groups: Set[str]) -> List[Table]:
    """The entries of a uv.lock that its top project leads to. A workspace with none has its members."""
    entries: List[Table] = lock.get("package", [])
    roots = [each for each in entries if "." in (each["source"].get("editable"), each["source"].get("virtual"))]
    roots = roots or [each for each in entries if each["name"] in lock.get("manifest", {}).get("members", [])]
    if not roots:
        sys.exit("ERROR: the uv.lock names no project")
    require_known("extra", extras, [name for root in roots for name in root.get("optional-dependencies", {})])
    require_known("group", groups, [name for root in roots for name in root.get("dev-dependencies", {})])
    # uv spells the choice among conflicting extras and groups in these markers.
    chosen = {
        "extra": {
            "%s-%d-%s%s" % (kind, len(root["name"]), root["name"], name and "-" + name)
            for root in roots
            for kind, names in (("extra", extras), ("group", groups), ("project", {""}))
            for name in names
        }
    }
    for conflict in lock.get("conflicts", []):
        both = [each for each in conflict if each.get("extra") in extras or each.get("group") in groups]
        if len(both) > 1:
            sys.exit(
                "ERROR: the lock file's %s exclude each other"
                % " and ".join(each.get("extra") or each["group"] for each in both)
            )
    if not any(holds(marker, chosen) for marker in lock.get("supported-markers") or [None]):
        sys.exit("ERROR: the lock file is only for %s" % " or ".join(lock["supported-markers"]))

    seen: Set[Tuple[int, str]] = set()
    waiting = [dict(root, extra=sorted(extras)) for root in roots]
    waiting += [need for root in roots for name in groups for need in root.get("dev-dependencies", {}).get(name, [])]
    while waiting:
        need = waiting.pop()
        if not holds(need.get("marker"), chosen):
            continue
        keys = [key for key in ("name", "version", "source") if key in need]
        index = next(i for i, each in enumerate(entries) if all(each.get(key) == need[key] for key in keys))
        lists = dict(entries[index].get("optional-dependencies", {}), **{"": entries[index].get("dependencies", [])})
        for extra in [""] + need.get("extra", []):
            if (index, extra) not in seen:
                seen.add((index, extra))
                waiting += lists.get(extra, [])
    return [each for index, each in enumerate(entries) if (index, "") in seen]


def default_groups(lock: Table, folder: str) -> Set[str]:
    """Those that the project asks uv for, but dev. The lock file does not record them."""
    path = os.path.join(folder, "pyproject.toml")
    project: Table = pip_overlay.read_toml(path) if os.path.exists(path) else {}
    names = project.get("tool", {}).get("uv", {}).get("default-groups", [])
    names = project.get("dependency-groups", {}) if names == "all" else names
    locked = {name for each in lock.get("package", []) for name in each.get("dev-dependencies", {})}
    return set(map(canonical, names)) & locked - {"dev"}


def of_uv(lock: Table, folder: str, extras: Set[str], groups: Set[str]) -> Iterator[Package]:
    if lock.get("version") != 1:
        sys.exit("ERROR: expected a uv.lock of version 1, found %s" % lock.get("version"))
    for entry in reached(lock, extras, groups | default_groups(lock, folder)):
        source, name, version = entry["source"], entry["name"], entry.get("version", "")
        tree = source.get("editable") or source.get("directory")
        if "registry" in source:
            yield distribution(entry, os.path.join(folder, source["registry"]), False)
        elif "git" in source:
            url = urlsplit(source["git"])
            below = parse_qs(url.query).get("subdirectory", [""])[0]
            yield Package(
                name, version, "git+%s://%s%s@%s" % (url.scheme, url.netloc, url.path, url.fragment), "", below
            )
        elif tree:
            # With the lock file alone among the sources, only the project's dependencies are meant.
            if tree != "." or os.path.exists(os.path.join(folder, "pyproject.toml")):
                yield Package(name, version, address({"path": tree}, folder))
        elif "virtual" not in source:
            file = (entry.get("wheels") or [entry.get("sdist", {})])[0]
            yield Package(name, version, address(source, folder), checksum(file), source.get("subdirectory", ""))


def read(path: str, extras: List[str], groups: List[str]) -> List[Package]:
    path = os.path.join("/src", path)
    try:
        lock: Table = pip_overlay.read_toml(path)
    except (OSError, ValueError) as cause:
        sys.exit("ERROR: cannot read %s, which must be among the layer's 'sources': %s" % (path, cause))
    require_python("the lock file", lock.get("requires-python"))
    choose = of_uv if path.endswith("uv.lock") else of_pylock
    packages = list(choose(lock, os.path.dirname(path), set(map(canonical, extras)), set(map(canonical, groups))))
    names = [each.name for each in packages]
    for name in {name for name in names if names.count(name) > 1}:
        sys.exit("ERROR: the lock file has two versions of %s for this Python and system" % name)
    return packages
