"""What the release's project in Linear says of a version."""

import getpass
import re
from concurrent.futures import Future
from datetime import date
from typing import NotRequired, TypedDict

from team.releases.outcome import Missing, Unknown, start, wait_for_all
from team.releases.services import Service
from team.roster.model import Release

QUERY = """
query Release($project: String!, $version: String!) {
  project(id: $project) {
    archivedAt
    projectMilestones(filter: {name: {eq: $version}}) { nodes { name status } }
    projectUpdates(first: 250, orderBy: createdAt) {
      nodes { createdAt archivedAt }
      pageInfo { hasNextPage }
    }
  }
}
"""


class _Milestone(TypedDict):
    name: str
    status: str


class _Milestones(TypedDict):
    nodes: list[_Milestone]


class _Update(TypedDict):
    createdAt: str
    archivedAt: str | None


class _Updates(TypedDict):
    nodes: list[_Update]
    pageInfo: dict[str, object]


class _Project(TypedDict):
    archivedAt: str | None
    projectMilestones: _Milestones
    projectUpdates: _Updates


class _Data(TypedDict):
    project: _Project | None


class _Answer(TypedDict):
    data: NotRequired[_Data | None]
    errors: NotRequired[list[object]]


def check(
    service: Service, release: Release, version: str, released_on: Future[date], interactive: bool
) -> str:
    """Check the milestone and the updates. Returns the detail of a pass, or raises."""
    if not interactive:
        raise Unknown("the Linear key is read only in a run at a terminal")
    asked = start(_project, service, release, version)
    milestone = start(lambda: _check_milestone(asked.result(), version))
    updates = start(lambda: _check_updates(asked.result(), released_on.result()))
    wait_for_all(asked, released_on, milestone, updates)
    return f"the milestone {version} is done, with an update since {released_on.result()}"


def _project(service: Service, release: Release, version: str) -> _Project:
    key = _key(str(release.linear_keychain_service))
    body = {"query": QUERY, "variables": {"project": release.linear_project, "version": version}}
    answer = service.post("graphql", _Answer, "the project", body, key)
    if answer.get("errors") or not (data := answer.get("data")):
        raise Unknown("Linear answered with an error: check the key and linear_project")
    if data["project"] is None:
        raise Missing("Linear does not have the project")
    return data["project"]


def _check_milestone(project: _Project, version: str) -> None:
    named = [each for each in project["projectMilestones"]["nodes"] if each["name"] == version]
    if len(named) != 1:
        failure = Unknown if named else Missing
        raise failure(f"{len(named)} milestones are named {version}")
    if project["archivedAt"]:
        raise Missing("the project is archived")
    if named[0]["status"] != "done":
        raise Missing(f"the milestone {version} is not done")


def _check_updates(project: _Project, day: date) -> None:
    updates = project["projectUpdates"]
    try:
        stamps = [each["createdAt"] for each in updates["nodes"] if not each["archivedAt"]]
        days = [date.fromisoformat(stamp[:10]) for stamp in stamps]  # Linear's times are in UTC
    except ValueError:
        raise Unknown("Linear gives an update a date that can't be read") from None
    if not any(posted >= day for posted in days):
        failure = Unknown if updates["pageInfo"].get("hasNextPage") else Missing
        raise failure(f"no project update was found on or after {day}")


def _key(service: str) -> str:
    try:
        import keyring
    except ImportError:
        need = "reading the Linear key needs the `keyring` library in team's own environment"
        raise Unknown(f"{need}: `pipx inject team keyring` adds it") from None
    try:
        # Some stores find an item by its service alone. macOS's needs the account as well.
        item = keyring.get_credential(service, None)
        key = (item.password if item else keyring.get_password(service, getpass.getuser())) or ""
    except Exception as error:  # each backend has failures of its own
        raise Unknown(f"the keyring can't be read ({type(error).__name__})") from None
    if not re.fullmatch("[ -~]+", key.strip()):
        raise Unknown(f'the keyring has no usable key for the service "{service}"')
    return key.strip()
