"""FILE ARGUMENT...: `pip install --dry-run --report FILE ARGUMENT...`, in the order in which pip would install.

pip's own report is in another order. Before 22.2 there is none; those versions no longer change, so
their internals are safe to use.
"""
import json
import os
import sys

import pip_overlay


def describe(requirement):
    link = requirement.original_link or requirement.link
    url = link.url_without_fragment
    if link.is_vcs:
        from pip._internal.vcs import vcs
        backend = vcs.get_backend_for_scheme(link.scheme)
        url, revision, _ = backend.get_url_rev_and_auth(url)
        origin = {"vcs_info": {"vcs": backend.name, "commit_id": backend.get_revision(requirement.source_dir)}}
        if revision:
            origin["vcs_info"]["requested_revision"] = revision
    elif link.is_existing_dir():
        origin = {"dir_info": {"editable": True} if requirement.editable else {}}
    else:
        origin = {"archive_info": {"hash": link.hash_name + "=" + link.hash} if link.hash else {}}
    origin["url"] = url
    if link.subdirectory_fragment:
        origin["subdirectory"] = link.subdirectory_fragment
    return {
        "download_info": origin,
        "is_direct": requirement.original_link is not None,
        "requested": getattr(requirement, "user_supplied", getattr(requirement, "is_direct", False)),
        "metadata": {
            "name": requirement.name,
            "version": link.filename.split("-")[1] if link.is_wheel else requirement.metadata["Version"],
        },
    }


def report(chosen):
    if pip_overlay.PIP_VERSION < (22, 2):
        return {"install": [describe(each) for each in chosen]}
    from pip._internal.models.installation_report import InstallationReport
    return InstallationReport(chosen).to_dict()


def stop_after_resolving(resolver, path=sys.argv[1]):
    resolve = resolver.resolve

    def resolve_and_stop(wanted, *more, **others):
        chosen = resolver.get_installation_order(resolve(wanted, *more, **others) or wanted)
        with open(path, "w", encoding="utf-8") as out:
            json.dump(report(chosen), out)
        os._exit(0)  # pip would take an exception for a failure.

    resolver.resolve = resolve_and_stop


dry_run = ["--dry-run"] if pip_overlay.PIP_VERSION >= (22, 2) else []
pip_overlay.main(["install"] + dry_run + sys.argv[2:], stop_after_resolving)
