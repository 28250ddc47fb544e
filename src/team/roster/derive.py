"""What format 2 works out for the keys that a file leaves out."""

import re
import shlex
import unicodedata
from contextlib import suppress
from pathlib import Path

from team.agents import profiles
from team.errors import Unreadable
from team.host import git
from team.roster import build as building
from team.roster import secrets, trust
from team.roster.model import ANY_VERSION, Derived, Team
from team.roster.report import FileReport
from team.roster.sections import Fields
from team.screens.profile import Profile
from team.store.paths import Place, lobby, tilde

_USUAL_BASES = ("main", "master")


def _from_machine(root: Path) -> Derived:
    project = _project_name(root.name)
    return Derived(project, f"../worktrees/{project}/{{task}}", _base(root))


def build(file: Fields, place: Place, derived: Derived | None, report: FileReport) -> Team:
    """The team, once each key that format 1 requires has a value."""
    derived = derived or _from_machine(place.root)
    if file["format"] == 1:
        report.error(file.line_of("format"), "format 1 needs many more keys: write `format: 2`")
    file["workspace"] = workspace = file["workspace"].copied()
    file.fill(project=derived.project)
    workspace.fill(path=derived.path, base=derived.base)
    for entry in file["seats"] or ():
        if name := entry["name"]:
            entry.fill(role=re.sub(r"(-\d+)+$", "", name), label=name)
        if "mode" not in workspace.nodes:
            entry.fill(mode="shared")
        if entry["cli"]:
            _fill_launch(entry, profiles.load(entry["cli"]), report)
    team = building.build(file, derived, report)
    needed = filter(None, (lobby(), place.root, trust.worktrees_folder(team, place)))
    return team._replace(trust=tuple(dict.fromkeys((*(team.trust or ()), *map(tilde, needed)))))


def _fill_launch(entry: Fields, profile: Profile, report: FileReport) -> None:
    """`model` is an id, unless `version` and `launch` spell the seat out as format 1 does."""

    def refuse(key: str, fault: str) -> None:
        report.error(entry.line_of(key), f"seat {entry['name']}: {fault}")

    entry.fill(vendor=profile.vendor, launch=profile.init.launch)
    if "version" in entry.nodes:
        if not {"model", "launch"} <= entry.nodes.keys():
            refuse("version", f"remove version, and write the model's id{_example(profile)}")
        return
    launch, wanted = entry["launch"] or "", entry["model"]
    named = profile.models.named_by(launch)
    if wanted and not re.fullmatch(r"[^\s-]\S*", wanted):
        refuse(
            "model", f"model must be the id or alias that {profile.cli} takes{_example(profile)}"
        )
        return
    flag = f"{profile.models.flags[0]} {shlex.quote(wanted or named or '')}"
    if wanted and named not in (None, wanted):
        refuse("model", f"model is {wanted}, but launch starts {named}: remove one of them")
    elif wanted and launch and not (named or entry["model_from"]):
        entry["launch"] = f"{launch} {flag}"
        if profile.models.named_by(entry["launch"]) != wanted:
            refuse("launch", f"`{flag}` can't follow this launch line: write it in the line")
    asked = f"{profile.binary} {flag}"
    if model := profile.models.of_launch(asked):
        entry["model"], entry["version"] = model
    else:
        family = profile.models.family_of_launch(asked)
        entry["model"], entry["version"] = family or wanted or named or profile.cli, ANY_VERSION


def _example(profile: Profile) -> str:
    return f", as in `model: {profile.init.model_id}`" if profile.init.model_id else ""


def _project_name(folder: str) -> str:
    """The nearest valid name, and never the one that no session may have."""
    letters = unicodedata.normalize("NFKD", folder).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", letters).lstrip("._-").rstrip("-")[:100]
    if secrets.credential_in(name):  # as `sk-learn-experiments` would seem to be
        return f"team-{name}"
    if name == "default":
        return "default-team"
    return name or "project"


def _base(root: Path) -> str:
    """The branch that is checked out; else the remote's default, or a usual name."""
    with suppress(Unreadable):  # `pr check` works without git
        if current := git.ask(root, "branch", "--show-current"):
            return current
        default = git.ask(root, "symbolic-ref", "refs/remotes/origin/HEAD") or ""
        for name in (default.removeprefix("refs/remotes/origin/"), *_USUAL_BASES):
            if has_branch(root, name):
                return name
    return _USUAL_BASES[0]


def has_branch(root: Path, name: str) -> bool:
    return git.commit_of(root, f"refs/heads/{name}") is not None
