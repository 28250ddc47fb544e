"""What the repository says of a version. Each check gives the detail of a pass, or raises."""

import base64
import re
from contextlib import suppress
from datetime import date
from typing import Literal, TypedDict

from team.releases import version as versions
from team.releases.outcome import Missing, Unknown, start, wait_for_all
from team.releases.services import Service, TooLarge, segment
from team.roster.model import Release

_MOST_HOPS = 4


class _Repository(TypedDict):
    default_branch: str


class _Object(TypedDict):
    type: Literal["commit", "tag", "tree", "blob"]
    sha: str


class _Pointer(TypedDict):
    object: _Object


class _Comparison(TypedDict):
    status: Literal["identical", "ahead", "behind", "diverged"]


class _Release(TypedDict):
    draft: bool
    prerelease: bool


class _Content(TypedDict):
    encoding: Literal["base64"]
    content: str


class GitHubRepository:
    """The checks that ask GitHub about one repository."""

    def __init__(self, service: Service, release: Release, version: str) -> None:
        self._service, self._release, self._version = service, release, version
        self._path = "repos/" + "/".join(map(segment, release.github.split("/")))
        self._tag = f"v{version}"
        self._branch = start(self._default_branch)
        self.released_on = start(self._changelog_date)

    def tag(self) -> str:
        commit = start(self._tagged_commit)
        wait_for_all(commit, self._branch)
        branch = self._branch.result()
        path = f"{self._path}/compare/{segment(commit.result())}...{segment(branch)}"
        what = f"a history that {self._tag} shares with {branch}"
        try:
            comparison = self._service.get(path, _Comparison, what)
        except TooLarge:  # only the first page lists the changed files
            comparison = self._service.get(f"{path}?per_page=1&page=2", _Comparison, what)
        if comparison["status"] not in ("identical", "ahead"):
            raise Missing(f"{self._tag} is not on {branch}")
        return f"{self._tag} is on {branch}"

    def release(self) -> str:
        what = f"the release {self._tag}"
        path = f"{self._path}/releases/tags/{segment(self._tag)}"
        asked = start(self._service.get, path, _Release, what)
        if isinstance(asked.exception(), Missing) and isinstance(self._branch.exception(), Missing):
            self._branch.result()  # the release may well exist, in a private repository
        found = asked.result()
        is_early = versions.is_prerelease(self._version)
        if found["draft"]:  # GitHub hides drafts from us, but a mirror need not
            raise Missing(f"{what} is a draft")
        if found["prerelease"] != is_early:
            raise Missing(f"{what} {'is not' if is_early else 'is'} marked as a prerelease")
        return f"{what} is published"

    def changelog(self) -> str:
        return f"CHANGELOG.md dates {self._version} {self.released_on.result()}"

    def activity(self) -> str:
        name, marker = str(self._release.activity_file), str(self._release.activity_marker)
        line = marker.replace("<package>", self._release.package)
        line = line.replace("<version>", self._version)
        times = self._lines(name).count(line.rstrip())
        if times != 1:
            failure = Unknown if times else Missing
            raise failure(f'{name} has "{line}" {times} times, not once')
        return f'{name} has "{line}"'

    def _default_branch(self) -> str:
        what = f"the public repository {self._release.github}"
        if not (branch := self._service.get(self._path, _Repository, what)["default_branch"]):
            raise Unknown(f"GitHub names no default branch for {self._release.github}")
        return branch

    def _tagged_commit(self) -> str:
        path = f"git/ref/tags/{segment(self._tag)}"
        for _ in range(1 + _MOST_HOPS):
            found = self._service.get(f"{self._path}/{path}", _Pointer, f"the tag {self._tag}")
            kind, sha = found["object"]["type"], found["object"]["sha"]
            if not re.fullmatch("[0-9a-fA-F]+", sha):
                raise Unknown(f"GitHub gives no object id for the tag {self._tag}")
            if kind == "commit":
                return sha
            if kind != "tag":
                raise Missing(f"{self._tag} points at a {kind}, not a commit")
            path = f"git/tags/{sha}"
        raise Unknown(f"{self._tag} reaches no commit within {_MOST_HOPS} tags")

    def _changelog_date(self) -> date:
        version = re.escape(self._version)
        heading = re.compile(rf"## (?:\[{version}\]|{version}) - (\d{{4}}-\d\d-\d\d)", re.ASCII)
        for found in filter(None, map(heading.fullmatch, self._lines("CHANGELOG.md"))):
            with suppress(ValueError):
                return date.fromisoformat(found[1])
        raise Missing(f'CHANGELOG.md has no line "## [{self._version}] - YYYY-MM-DD"')

    def _lines(self, name: str) -> list[str]:
        branch, path = self._branch.result(), "/".join(map(segment, name.split("/")))
        address = f"{self._path}/contents/{path}?ref={segment(branch)}"
        content = self._service.get(address, _Content, f"{name} on {branch}")["content"]
        try:
            data = base64.b64decode("".join(content.split()), validate=True)
        except ValueError:
            raise Unknown(f"GitHub's copy of {name} is not base64") from None
        return [line.rstrip() for line in data.decode("utf-8-sig", "replace").split("\n")]
