"""`team init`: write a first team file, or bring back the approved one, and keep it out of git."""

import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from team.agents import profiles
from team.agents.protocol import Startup
from team.approvals import approval
from team.catalog import VERBS
from team.commands.call import Call
from team.commands.invoke import invoke
from team.doctor import probes
from team.errors import Refused, Unreadable, UsageError
from team.host import connect, git, shell
from team.roster import placement, toolchains
from team.roster.find import git_common_folder, remember_root
from team.roster.schema import json_schema
from team.roster.skeleton import InstalledCli, skeleton
from team.roster.toolchains import Toolchain
from team.scheduler import concurrently
from team.screens.profile import Profile
from team.seats import environment
from team.store.files import write_atomic
from team.store.paths import FILE_IN_ROOT, RUNTIME_FILES, Place, config_folder

_Candidate = tuple[Profile, probes.LoginAnswer]


class Written(NamedTuple):
    """The result of `team init`."""

    status: Literal["written", "restored"]
    file: Path
    cli: str | None = None
    notes: tuple[str, ...] = ()
    approved: bool = False


def run(call: Call, *, cli: str | None, restore: bool) -> Written:
    """A person who is reading along is taken on to the approval, and may decline it."""
    result = write(call, cli=cli, restore=restore)
    if restore or not call.console.is_read_live:
        return result
    try:
        invoke(VERBS["approve"], {}, call.console, call.caller)
    except Refused as refusal:
        if refusal.reason != "answer":
            raise
        return result
    return result._replace(approved=True)


def write(call: Call, *, cli: str | None, restore: bool) -> Written:
    """Write the file, and say what it holds."""
    if cli and restore:
        raise UsageError("--cli and --restore exclude each other")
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
    found = toolchains.detect(place.root)
    text, result = _approved_copy(place) if restore else _first_file(place, cli, found)
    _exclude(common, [pattern for each in found for pattern in each.leaves])
    remember_root(place.root, common)
    try:
        write_atomic(place.file, text, replace=False)
    except FileExistsError:
        raise exists from None
    call.log(f"{result.status} {FILE_IN_ROOT}")
    if call.console.owns_output:
        for line in _told(result):
            call.console.say(line)
    return result


def _told(result: Written) -> Iterator[str]:
    if result.status == "restored":
        yield f"Restored {FILE_IN_ROOT} from the copy that you last approved on this machine."
        return
    yield f"Wrote {FILE_IN_ROOT}: a lead and two task seats."
    yield f"It runs {result.cli}, and the file is kept out of git through .git/info/exclude."
    yield from (f"note: {note}" for note in result.notes)


def _exclude(common: Path, made: Sequence[str] = ()) -> None:
    """Keep our files out of git, and what the setup and the tests have `made` out of any task."""
    git.exclude(common, (FILE_IN_ROOT, *(f".agents/{name}" for name in RUNTIME_FILES), *made))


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


def _first_file(place: Place, cli: str | None, found: list[Toolchain]) -> tuple[str, Written]:
    if fault := _root_fault(place):
        message = f"{place.root} can't be a team's root: as an entry of `trust`, it {fault}"
        raise Refused("root", message, "move the project, or run `git init` in its own folder")
    candidates = _ranked_clis()
    profile, login = _named(cli, candidates) if cli else candidates[0]
    notes = []
    if login == "out":
        notes.append(f"log in to {profile.cli} before `team up`: `{profile.login.command}`")
    if candidates[0][0].cli == "practice":
        notes.append("no agent CLI is on the PATH, so each seat runs the practice agent")
    main = _account(profile, place)
    if main.variables:
        notes.append(f"the seats are given your {', '.join(main.variables)}")
    usable = [each for each in found if shell.find_program(each.program)]
    absent = (each.program for each in found if each not in usable)
    notes += (f"{name} is not on the PATH, so its setup and tests are left out" for name in absent)
    others = (_account(each, place) for each, _ in candidates if each.vendor != profile.vendor)
    schema = config_folder() / "team.schema.json"
    write_atomic(schema, json.dumps(json_schema(), indent=2) + "\n")
    text = skeleton(main, next(others, None), usable, toolchains.env_files(place.root), schema)
    return text, Written("written", place.file, profile.cli, tuple(notes))


def _named(cli: str, candidates: list[_Candidate]) -> _Candidate:
    profile = profiles.load(cli)
    if cli == "practice":
        return profile, "unasked"
    if found := next((each for each in candidates if each[0].cli == cli), None):
        return found
    message = f"`{profile.binary}` is not on the PATH"
    raise Refused("cli", message, f"install {cli}, or leave out --cli")


def _account(profile: Profile, place: Place) -> InstalledCli:
    given = environment.for_cli(profile, os.environ)
    used = environment.lacking(
        connect.this_machine(), profile, profile.init.launch, place.root, given, os.environ
    )
    keys = filter(os.environ.get, profile.provider_keys)
    return InstalledCli(profile, list(dict.fromkeys((*keys, *used))))


def _root_fault(place: Place) -> str | None:
    if any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in str(place.root)):
        return "can't hold a control character, or bytes that are not UTF-8"
    return placement.entry_fault(place.root, place)


def _ranked_clis() -> list[_Candidate]:
    """The installed CLIs, the likeliest to have an account first; else the practice agent."""
    variables = environment.common(os.environ)
    shipped = sorted(map(profiles.load, profiles.names()), key=lambda each: each.init.rank)
    agents = (profile for profile in shipped if profile.cli != "practice")
    here = connect.this_machine()
    installed = [each for each in agents if probes.is_installed(here, each.binary, variables)]
    logins = concurrently([partial(_login, each) for each in installed])
    ranked = sorted(zip(installed, logins, strict=True), key=_signs_of_account, reverse=True)
    return ranked or [(profiles.load("practice"), "unasked")]


def _login(profile: Profile) -> probes.LoginAnswer:
    variables = environment.for_cli(profile, os.environ)
    variables |= {name: os.environ[name] for name in profile.provider_keys if name in os.environ}
    startup = Startup.of(profile, profile.init.launch, variables, Path.cwd())
    answer = probes.login(connect.this_machine(), profile, variables)
    return probes.unless_moot(connect.this_machine(), answer, profile, startup)


def _signs_of_account(candidate: _Candidate) -> tuple[bool, ...]:
    profile, login = candidate
    return login == "in", any(map(os.environ.get, profile.provider_keys)), login != "out"
