"""Is the version published? Each function gives the detail of a pass, or raises."""

import re
from typing import NotRequired, TypedDict

from team.releases import version as versions
from team.releases.outcome import Missing, Unknown, start, wait_for_all
from team.releases.services import Service, segment
from team.roster.model import Release

SLSA_PROVENANCE = "https://slsa.dev/provenance/v1"


class _Dist(TypedDict, total=False):
    shasum: str
    integrity: str


class _NpmVersion(TypedDict):
    name: str
    version: str
    dist: _Dist


class _Attestation(TypedDict):
    predicateType: str


class _Attestations(TypedDict):
    attestations: list[_Attestation]


def npm(service: Service, release: Release, version: str) -> str:
    name = f"{release.package}@{version}"

    def published() -> None:
        found = service.get(f"{segment(release.package)}/{segment(version)}", _NpmVersion, name)
        if (found["name"], found["version"]) != (release.package, version):
            raise Unknown(f"npm answered about another package or version than {name}")
        if not (found["dist"].get("shasum") and found["dist"].get("integrity")):
            raise Missing(f"{name} is published without its checksums")

    def attested() -> None:
        path = f"-/npm/v1/attestations/{segment(release.package)}@{segment(version)}"
        found = service.get(path, _Attestations, f"attestations of {name}")
        if all(each["predicateType"] != SLSA_PROVENANCE for each in found["attestations"]):
            raise Missing(f"{name} has no provenance attestation")

    checks = [start(published)]
    if release.trusted_publishing:
        checks.append(start(attested))
    wait_for_all(*checks)
    return _published(name, release)


class _Info(TypedDict):
    name: str
    version: str
    yanked: NotRequired[bool]


class _File(TypedDict):
    filename: str
    digests: dict[str, str | None]


class _PypiRelease(TypedDict):
    info: _Info
    urls: list[_File]


class _Bundle(TypedDict):
    attestations: list[dict[str, object]]


class _Provenance(TypedDict):
    attestation_bundles: list[_Bundle]


def pypi(service: Service, release: Release, version: str) -> str:
    project, stored = _normalized(release.package), versions.on_pypi(version)
    name, path = f"{release.package}@{stored}", f"{segment(project)}/{segment(stored)}"
    found = service.get(f"pypi/{path}/json", _PypiRelease, name)
    if (_normalized(found["info"]["name"]), found["info"]["version"]) != (project, stored):
        raise Unknown(f"PyPI answered about another project or version than {name}")

    def intact() -> None:
        if found["info"].get("yanked"):
            raise Missing(f"{name} is yanked")
        if not found["urls"] or not all(file["digests"].get("sha256") for file in found["urls"]):
            raise Missing(f"{name} has no files, or one without its checksum")

    def attested(filename: str) -> None:
        provenance = f"integrity/{path}/{segment(filename)}/provenance"
        bundles = service.get(provenance, _Provenance, f"provenance for {filename}")
        if not any(bundle["attestations"] for bundle in bundles["attestation_bundles"]):
            raise Missing(f"{filename} has no attestation")

    files = found["urls"] if release.trusted_publishing else []
    wait_for_all(start(intact), *(start(attested, file["filename"]) for file in files))
    return _published(name, release)


def _normalized(project: str) -> str:
    return re.sub(r"[-_.]+", "-", project).lower()


def _published(name: str, release: Release) -> str:
    return f"{name} is published" + (", with provenance" if release.trusted_publishing else "")
