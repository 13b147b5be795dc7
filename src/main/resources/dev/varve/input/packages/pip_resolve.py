"""USE ARGUMENT...: downloads what `pip install ARGUMENT...` would install, and describes it.

USE is "install", or "build" for what only a build needs. Each package becomes one line of JSON in
the file VARVE_PIP_PINS; see PipChoice.java.
"""
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from urllib.parse import unquote, urlsplit

import pip as pip_package
import pip_locks
import pip_overlay
import pip_requests
from pip_locks import canonical
from pip_overlay import PIP_VERSION, pip

INDEX_OPTION = re.compile(
    r"-[if]|--(index-url|extra-index-url|find-links|no-index|trusted-host|pre\b|(no|only|prefer)-binary)")
LOGIN = re.compile(r"(https?://)([^\s/]*@)([^\s/]+)")


def requirement_lines(path):
    """The lines of a requirements file, and of those that it includes."""
    from pip._vendor.requests.utils import guess_json_utf  # It knows a BOM, as pip does.
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        data = file.read()
    text = data.decode(guess_json_utf(data) or "utf-8", "replace")
    for line in re.sub(r"\\\r?\n", " ", os.path.expandvars(text)).splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        included = re.match(r"(?:-[rc]|--requirement|--constraint)[ =]*(\S+)", line)
        if included:
            yield from requirement_lines(os.path.join(os.path.dirname(path), included.group(1)))
        else:
            yield line


def report(arguments, work):
    """What pip would install, in the form of its installation report."""
    path = os.path.join(work, "report.json")
    if PIP_VERSION < (20, 0):
        return downloaded(arguments, work)
    pip_overlay.run(sys.executable, "pip_report.py", path, *arguments)
    with open(path, encoding="utf-8") as text:
        return json.load(text)["install"]


def downloaded(arguments, work):
    """Before pip 20 there is only `pip download`, which takes no notice of what is installed."""
    folder, log = os.path.join(work, "all"), os.path.join(work, "pip.log")
    pip("download", "--dest", folder, "--log", log, *arguments)
    with open(log, encoding="utf-8", errors="replace") as text:
        links = re.findall(r"(?:https?|file)://[^ '\"(),#\n]+", text.read())
    by_name = {file_name(link): link for link in links}
    items = []
    for name in sorted(os.listdir(folder)):
        parts = re.match(r"(.+?)-(\d[^-]*?)(-.*\.whl|\.tar\.\w+|\.tgz|\.zip)$", name)
        if not parts or name not in by_name:
            sys.exit("ERROR: pip %s cannot say where %s is from; use pip 20 or later"
                     % (pip_package.__version__, name))
        items.append({"download_info": {"url": by_name[name], "archive_info": {}}, "exact": False,
                      "metadata": {"name": parts.group(1), "version": parts.group(2)}})
    return items


def file_name(url):
    return unquote(os.path.basename(urlsplit(url).path))


def download(items, options, logins, work):
    """Sets each item's path. A wheel keeps its name, but two other archives may share one."""
    wheels = [item for item in items if file_name(item["download_info"]["url"]).endswith(".whl")]
    for group in filter(None, [wheels] + [[item] for item in items if item not in wheels]):
        folder = tempfile.mkdtemp(dir=work)
        pip("download", "--no-deps", "--dest", folder, *options,
            *[link(item["download_info"], logins) for item in group])
        for item in group:
            name = file_name(item["download_info"]["url"]) if group is wheels else os.listdir(folder)[0]
            item["path"] = os.path.join(folder, name)


def link(origin, logins):
    """The report drops credentials, so they are put back. The hash lets pip check the file."""
    scheme, _, rest = origin["url"].partition("://")
    fragments = [origin["archive_info"].get("hash")]
    if origin.get("subdirectory"):
        fragments.append("subdirectory=" + origin["subdirectory"])
    fragment = "&".join(filter(None, fragments))
    return scheme + "://" + logins.get(rest.split("/")[0], "") + rest + ("#" + fragment if fragment else "")


def config_settings(item, lines):
    """The settings for its build that stand beside a package in a requirements file."""
    names = canonical(item["metadata"]["name"]), item["download_info"]["url"]
    settings = []
    for line in lines:
        found = re.search(r"\s(--config-settings|-C|--global-option)", line)
        first = re.sub(r"^(-e|--editable)[ =]*", "", line).split(" ")[0]
        meant = canonical(re.match(r"[\w.-]*", first).group()), first, "file://" + os.path.abspath(first)
        if found and set(meant) & set(names):
            settings += shlex.split(re.sub(r"--hash[= ]\S+", "", line[found.start():]))
    return settings


def mirrored(url):
    rules = [rule for rule in json.loads(os.environ.get("VARVE_MIRRORS", "[]")) if url.startswith(rule["from"] + "/")]
    rule = max(rules, key=lambda each: len(each["from"]), default={"from": "", "to": ""})
    return rule["to"] + url[len(rule["from"]):]


def of_lock(packages, arguments, logins, work):
    """A lock file's packages as items of a report. pip is asked only about what it must build, and about local wheels."""
    items, asked = [], []
    for package in packages:
        url = mirrored(package.url)
        scheme, _, rest = url.partition("://")
        if file_name(url).endswith(".whl") and package.version:
            logins.update((host, login) for _, login, host in LOGIN.findall(url))
            origin = {"url": LOGIN.sub(r"\1\3", url), "archive_info": {"hash": package.hash} if package.hash else {}}
            items.append({"download_info": origin, "is_direct": package.direct, "requested": True,
                          "metadata": {"name": package.name, "version": package.version}})
        else:
            url = scheme + "://" + logins.get(rest.split("/")[0], "") + rest
            asked.append(pip_locks.requirement(package._replace(url=url)))
    indexed = {package.name for package in packages if not package.direct}
    for item in report(["--force-reinstall"] + arguments + asked, work) if asked or arguments != ["--no-deps"] else []:
        items.append(dict(item, is_direct=canonical(item["metadata"]["name"]) not in indexed))
    return items


def main(use, arguments):
    os.makedirs("/src", exist_ok=True)
    os.chdir("/src")
    work = tempfile.mkdtemp(dir="/varve", prefix="pip.")
    arguments, locked = pip_requests.expand(arguments)
    lines = [line for argument in arguments if argument.startswith(("--requirement=", "--constraint="))
             for line in requirement_lines(argument.partition("=")[2])]
    # Builds and downloads use the indexes that the requirement files name, as with plain pip.
    shared = os.path.join(os.path.dirname(os.environ["VARVE_PIP_PINS"]), "options.txt")
    if use == "install":
        with open(shared, "w", encoding="utf-8") as out:
            out.writelines(line + "\n" for line in lines if INDEX_OPTION.match(line))
    options = ["--requirement=" + shared]
    logins = {host: login for _, login, host in LOGIN.findall(" ".join(arguments + lines))}

    if locked is None:
        items = report(arguments + (options if use == "build" else []), work)
    else:
        indexes = os.environ.get("PIP_INDEX_URL", "") + " " + os.environ.get("PIP_EXTRA_INDEX_URL", "")
        logins.update((host, login) for _, login, host in LOGIN.findall(indexes))
        items = of_lock(locked, arguments, logins, work)
    pip_overlay.forget_requirements()
    download([item for item in items if "archive_info" in item["download_info"]], options, logins, work)
    with open(os.environ["VARVE_PIP_PINS"], "a", encoding="utf-8") as out:
        for order, item in enumerate(items, 1):
            if use == "build" and "path" in item:
                shutil.copy(item["path"], os.environ["VARVE_PIP_BUILD_FILES"])
            print(json.dumps({
                "build": use == "build",
                "name": canonical(item["metadata"]["name"]),
                "version": item["metadata"]["version"],
                "path": item.get("path", ""),
                "origin": item["download_info"],
                "exact": item.get("exact", True),
                "direct": item.get("is_direct", False),
                "requested": item.get("requested", False),
                "order": order,
                "options": config_settings(item, lines),
            }), file=out)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
