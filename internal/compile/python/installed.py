"""Prints each requirement among the arguments that this environment does not meet, with what it has."""

import sys
from importlib import metadata

from packaging.requirements import Requirement


def installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


for argument in sys.argv[1:]:
    requirement: Requirement = Requirement(argument)
    # The toolchain has these two as programs.
    if requirement.name.lower() in ("cmake", "ninja") or requirement.marker and not requirement.marker.evaluate():
        continue
    version: str | None = installed(requirement.name)
    if version is None or not requirement.specifier.contains(version, prereleases=True):
        print(f"{requirement.name}{requirement.specifier} (kiln has {version or 'none'})")
