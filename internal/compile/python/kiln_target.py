"""Overrides sysconfig, so that it describes the target Python and the compilers that a wheel is built with."""

import json
import pathlib
import sysconfig


def retarget(variables: dict[str, str]) -> None:
    sysconfig.get_config_vars().update(variables)
    for scheme in sysconfig._INSTALL_SCHEMES.values():
        scheme["include"] = scheme["platinclude"] = variables["INCLUDEPY"]


retarget(json.loads(pathlib.Path(__file__).with_suffix(".json").read_text()))
