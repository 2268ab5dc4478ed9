"""Reads a JSON request with PEP 508 requirements, and prints those whose markers hold for this interpreter."""

import json
import sys

from packaging.requirements import Requirement

# These describe the builder's kernel, which must not change what is built.
KERNEL: dict[str, str] = {"platform_release": "", "platform_version": ""}


def applicable(entries: list[str], extra: str) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for entry in entries:
        try:
            requirement = Requirement(entry)
            applies = not requirement.marker or requirement.marker.evaluate({**KERNEL, "extra": extra})
        except (ValueError, KeyError) as error:
            sys.exit(f"the requirement {entry!r} is not valid: {error}")
        if applies and not requirement.url:
            # packaging sorts the clauses, and the manifest records them as the source wrote them.
            clauses = sorted(map(str, requirement.specifier), key="".join(entry.split()).find)
            found.append({"extras": sorted(requirement.extras), "versions": ",".join(clauses)})
    return found


json.dump(applicable(**json.load(sys.stdin)), sys.stdout)
