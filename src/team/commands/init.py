"""`team init`: write a first team file, or bring back the approved one, and keep it out of git."""

import json
import os
import unicodedata
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from team.agents import profiles
from team.agents.protocol import Startup
from team.approvals import approval
from team.commands.call import Call
from team.doctor import clis, probes
from team.errors import Refused, Unreadable
from team.host import connect, git
from team.roster import placement
from team.roster.find import git_common_folder, remember_root
from team.roster.schema import json_schema
from team.roster.skeleton import skeleton
from team.scheduler import concurrently
from team.screens.profile import Profile
from team.seats import environment
from team.store.files import write_atomic
from team.store.paths import FILE_IN_ROOT, Place, config_folder

_PRIVATE = ("team.yaml", "team.state.json", "team.log*", "team.lock", "seat-locks")
_FIRST_CHOICES = ("claude-code", "codex", "gemini", "opencode")


class Written(NamedTuple):
    """The result of `team init`."""

    status: Literal["written", "restored"]
    file: Path
    cli: str | None = None
    notes: tuple[str, ...] = ()


def run(call: Call, *, restore: bool) -> Written:
    if (common := git_common_folder(Path.cwd())) is None:
        raise Unreadable("not-a-repo", "not inside a git repository: run `git init` first")
    place = call.place
    if git.ask(place.root, "ls-files", "--error-unmatch", "--", FILE_IN_ROOT) is not None:
        untrack = f"git rm --cached {FILE_IN_ROOT}"
        message = f"{FILE_IN_ROOT} is tracked by git, and is private to you: run `{untrack}`"
        raise Refused("tracked", message, untrack)
    if os.path.lexists(folder := place.file.parent) and not folder.is_dir():
        raise Refused("folder", f"{folder} is not a folder", "move it aside")
    exists = Refused("exists", f"{FILE_IN_ROOT} exists already; it was left as it is")
    if os.path.lexists(place.file):
        _exclude(common)
        raise exists
    text, result = _approved_copy(place) if restore else _first_file(place)
    _exclude(common)
    remember_root(place.root, common)
    try:
        write_atomic(place.file, text, replace=False)
    except FileExistsError:
        raise exists from None
    call.log(f"{result.status} {FILE_IN_ROOT}")
    return result


def _exclude(common: Path) -> None:
    """In git's own list, since a change to `.gitignore` would be published."""
    path = common / "info/exclude"
    path.parent.mkdir(exist_ok=True)
    present = os.fsdecode(path.read_bytes()) if path.exists() else ""
    lines = [line.rstrip() for line in present.splitlines()]
    if lacking := [f".agents/{name}\n" for name in _PRIVATE if f".agents/{name}" not in lines]:
        with path.open("a") as file:
            if present and not present.endswith("\n"):
                file.write("\n")
            file.writelines(lacking)


def _approved_copy(place: Place) -> tuple[str, Written]:
    status = approval.read(place)
    if status.kind == "none":
        message = "nothing to restore: no team file was approved for this folder on this machine"
        raise Refused("nothing", message, "team init")
    if status.record is None:
        copy = place.approval_store() / "approved.yaml"
        repair = f"read {copy}, copy it to {FILE_IN_ROOT} if it is yours, and approve it"
        raise Refused(status.kind, f"nothing was restored: {status.problem}", repair)
    return status.record.file, Written("restored", place.file)


def _first_file(place: Place) -> tuple[str, Written]:
    if fault := _root_fault(place):
        message = f"{place.root} can't be a team's root: as an entry of `trust`, it {fault}"
        raise Refused("root", message, "move the project, or run `git init` in its own folder")
    candidates = _ranked_clis()
    profile, login = candidates[0]
    given = environment.for_cli(profile, os.environ)
    notes = list(clis.unused_keys(profile, ()))
    if names := environment.lacking(profile, profile.init.launch, place.root, given, os.environ):
        notes = [f"`team up` leaves the seat out: {clis.other_account(names)}"]
    elif login == "out":
        notes.insert(0, f"log in to {profile.cli} before `team up`: `{profile.login.command}`")
    if profile.cli == "practice":
        notes.append("no agent CLI is on the PATH, so the seat runs the practice agent")
    schema = config_folder() / "team.schema.json"
    write_atomic(schema, json.dumps(json_schema(), indent=2) + "\n")
    head, branch = (
        git.commit_of(place.root, "HEAD"),
        git.ask(place.root, "branch", "--show-current"),
    )
    text = skeleton(place.root, [each for each, _ in candidates], head, branch, schema)
    return text, Written("written", place.file, profile.cli, tuple(notes))


def _root_fault(place: Place) -> str | None:
    if any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in str(place.root)):
        return "can't hold a control character, or bytes that are not UTF-8"
    return placement.entry_fault(place.root, place)


def _ranked_clis() -> list[tuple[Profile, probes.LoginAnswer]]:
    """The installed CLIs, the likeliest to have an account first; else the practice agent."""
    variables = environment.common(os.environ)
    shipped = map(profiles.load, dict.fromkeys(_FIRST_CHOICES + profiles.names()))
    agents = (profile for profile in shipped if profile.cli != "practice")
    here = connect.this_machine()
    installed = [each for each in agents if probes.is_installed(here, each.binary, variables)]
    logins = concurrently([partial(_login, each) for each in installed])
    ranked = sorted(zip(installed, logins, strict=True), key=_signs_of_account, reverse=True)
    return ranked or [(profiles.load("practice"), "unasked")]


def _login(profile: Profile) -> probes.LoginAnswer:
    variables = environment.for_cli(profile, os.environ)
    startup = Startup.of(profile, profile.init.launch, variables, Path.cwd())
    answer = probes.login(connect.this_machine(), profile, variables)
    return probes.unless_moot(answer, profile, startup)


def _signs_of_account(candidate: tuple[Profile, probes.LoginAnswer]) -> tuple[bool, ...]:
    profile, login = candidate
    return login == "in", any(map(os.environ.get, profile.provider_keys)), login != "out"
