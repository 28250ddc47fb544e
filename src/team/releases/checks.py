"""Run every check that a release calls for, all at once."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from team.releases import linear, registries, services
from team.releases.github import GitHubRepository
from team.releases.outcome import Missing, Unknown, start
from team.releases.services import Service
from team.roster.model import Release

_REGISTRIES = {"npm": (services.NPM, registries.npm), "pypi": (services.PYPI, registries.pypi)}


class CheckResult(NamedTuple):
    """How one check went."""

    status: Literal["pass", "missing", "unknown"]
    detail: str


def run(release: Release, version: str, *, interactive: bool) -> dict[str, CheckResult]:
    """The result of each check by its name, in the order in which they are shown."""
    endpoint, published = _REGISTRIES[release.registry]
    registry, github = Service(endpoint), Service(services.GITHUB)
    tracker = Service(services.LINEAR) if release.linear_project else None
    repository = GitHubRepository(github, release, version)
    rows: dict[str, Callable[[], str]] = {
        release.registry: partial(published, registry, release, version),
        "tag": repository.tag,
        "github": repository.release,
        "changelog": repository.changelog,
    }
    if tracker:
        day = repository.released_on
        rows["linear"] = partial(linear.check, tracker, release, version, day, interactive)
    if release.activity_file:
        rows["activity"] = repository.activity
    started = {name: start(_judge, check) for name, check in rows.items()}
    return {name: future.result() for name, future in started.items()}


def _judge(check: Callable[[], str]) -> CheckResult:
    try:
        return CheckResult("pass", check())
    except Missing as failure:
        return CheckResult("missing", str(failure))
    except Unknown as failure:
        return CheckResult("unknown", str(failure))
