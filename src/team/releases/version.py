"""Versions as SemVer 2.0 spells them."""

import re

_NUMBER = "(?:0|[1-9][0-9]*)"
_STAGE = f"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_BUILD = "[0-9A-Za-z-]+"
_SEMVER = (
    rf"{_NUMBER}(?:\.{_NUMBER}){{2}}(?:-{_STAGE}(?:\.{_STAGE})*)?(?:\+{_BUILD}(?:\.{_BUILD})*)?"
)
_LONGEST = 256  # npm's limit
_PYPI_STAGES = {"alpha": "a", "a": "a", "beta": "b", "b": "b", "rc": "rc", "dev": ".dev"}


def is_valid(version: str) -> bool:
    return len(version) <= _LONGEST and re.fullmatch(_SEMVER, version) is not None


def is_prerelease(version: str) -> bool:
    return "-" in version.partition("+")[0]


def on_pypi(version: str) -> str:
    """The version as PyPI spells it: `1.0.0rc1` for `1.0.0-rc.1`."""
    found = re.fullmatch(rf"([0-9.]+)-({'|'.join(_PYPI_STAGES)})\.?([0-9]*)", version.lower())
    return f"{found[1]}{_PYPI_STAGES[found[2]]}{int(found[3] or 0)}" if found else version
