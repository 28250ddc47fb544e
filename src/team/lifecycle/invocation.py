"""The command and the environment that one launch of a seat gets."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from team.agents import protocol
from team.agents.protocol import Additions, Setup, Startup
from team.authority.ranks import rank_of
from team.host import connect, shell
from team.host.multiplexer import Launch
from team.host.protocol import System
from team.host.tags import Tag
from team.launch_line import parse
from team.lifecycle.plan import Start
from team.project import Project
from team.roster import trust
from team.roster.model import PLACEHOLDER_VERSION, Seat, Team
from team.screens.profile import SITUATIONS, Flags, Profile
from team.seats import environment, folders, rules
from team.store.paths import Place, lobby, scratch_folder


class Invocation(NamedTuple):
    """All that a launch needs: its command, its rules, and the files to write first."""

    launch: Launch
    rules: str
    rules_by_message: bool
    files: Mapping[Path, str]  # to be written before the launch
    folders: tuple[Path, ...]  # to be made before the launch
    brief_arguments: tuple[str, ...]  # with a `<name>` for each long word of ours

    @property
    def starts_in_lobby(self) -> bool:
        return self.launch.folder == str(lobby())


def build(
    project: Project,
    profile: Profile,
    start: Start,
    values: Mapping[str, str],
    *,
    headless: bool = False,
) -> Invocation:
    host, team, place = project.hosts[start.seat.host], project.team, project.place
    return _build(host, team, place, project.session, profile, start, values, headless)


def put_files(host: System, invocations: list[Invocation]) -> list[None]:
    """Make the folders and write the files that these launches need."""
    folders = [str(folder) for each in invocations for folder in each.folders]
    host.put(
        folders, {str(path): text for each in invocations for path, text in each.files.items()}
    )
    return [None] * len(invocations)


def shown(invocation: Invocation) -> str:
    """The whole command on one line."""
    brief = invocation.launch._replace(arguments=invocation.brief_arguments)
    return f"AGENT_UNATTENDED=1 {shell.command_line(brief)}"


def preview(team: Team, place: Place, profile: Profile, seat: Seat) -> str:
    """What a fresh launch of `seat` would run."""
    start = Start(seat, "<id>")
    here = connect.this_machine()
    return shown(_build(here, team, place, team.session, profile, start, os.environ, False))


def _build(
    host: System,
    team: Team,
    place: Place,
    session: str,
    profile: Profile,
    start: Start,
    values: Mapping[str, str],
    headless: bool,
) -> Invocation:
    seat, scratch = start.seat, scratch_folder(start.id)
    told = rules.text(team, place, seat, start.worktree, start.task)
    rules_file = rules.file_of(place, seat.name)
    worktrees = trust.worktrees_folder(team, place) if seat.mode == "worktree" else None
    variables = environment.for_seat(seat, values, has_task=start.worktree is not None)
    variables |= environment.whereabouts(place, session)
    variables |= {"TMUX_TMPDIR": str(scratch)}
    startup = Startup.of(profile, seat.launch, variables, Path(_folder_of(place, start)))
    needs_folder = worktrees is not None and start.worktree is None
    to_reach = str(worktrees) if needs_folder and not headless else None
    added = _additions(host, team, place, session, profile, start, startup, to_reach)
    by_message = _needs_message(profile, start, told, _has_rules_flag(profile, added, headless))
    situations = {
        "resume": start.resumes is not None,
        "fresh": start.resumes is None,
        "always": True,
        "unattended": seat.permissions == "unattended",
        "folder": needs_folder,
        "rules": True,
        "rules_message": by_message,
        "headless": headless,
    }
    due = {name: profile.launch.get(name, Flags()) for name in SITUATIONS if situations[name]}
    if not headless:
        due |= {name: each for name, each in profile.integration.items() if situations[each.when]}
    flags = [each for name, each in due.items() if name not in {*added.withheld, *start.without}]
    long_words = {
        "rules": told,
        # The launch's id marks its conversation as ours, for a CLI that chooses its own ids.
        "rules_toml": json.dumps(f"{told}(Launch {start.id})", ensure_ascii=False),
        "scratch": str(scratch),
        **added.words,
    }
    words = long_words | {
        "conversation": _conversation_of(start),
        "folder": str(worktrees),
        "rules_file": str(rules_file),
    }
    brief = words | {name: f"<{name.removesuffix('_toml')}>" for name in long_words}
    variables |= {k: _fill(text, words) for flag in flags for k, text in flag.variables.items()}
    templates: list[str] = []
    for flag in flags:
        templates += flag.arguments_after([*startup.words, *templates])
    line = parse(seat.launch, profile.binary)  # its text shows a host where our arguments go
    launch = Launch(
        tag=str(Tag(seat.name, seat.cli, start.id, start.temporary, host=seat.host)),
        label=_label_of(seat),
        folder=_folder_of(place, start),
        line=line.text if len(line.commands) > 1 else seat.launch,
        arguments=tuple(_fill(word, words) for word in templates),
        environment=variables,
    )
    files = {scratch / name: text for name, text in added.files.items()}
    if added.rules_at:
        files[scratch / added.rules_at] = told
    if by_message or not any("{rules" in word for word in templates):
        files[rules_file] = told
    to_make = (scratch, worktrees) if worktrees else (scratch,)
    shortened = tuple(_fill(word, brief) for word in templates)
    return Invocation(launch, told, by_message, files, to_make, shortened)


def _has_rules_flag(profile: Profile, added: Additions, headless: bool) -> bool:
    if "rules" not in profile.launch or "rules" in added.withheld:
        return False
    # Flags without arguments leave the rules to the hooks, which a headless run does not get.
    return not headless or bool(profile.launch["rules"].arguments)


def _needs_message(profile: Profile, start: Start, told: str, has_flag: bool) -> bool:
    if start.resumes is None:
        return not has_flag
    has_changed = start.resumes.rules != rules.digest(told)
    return has_changed and (profile.resumes_old_rules or not has_flag)


def _additions(
    host: System,
    team: Team,
    place: Place,
    session: str,
    profile: Profile,
    start: Start,
    startup: Startup,
    worktrees: str | None,
) -> Additions:
    if protocol.load(profile.cli) is None:
        return Additions()
    setup = Setup(
        cli=profile.cli,
        launch=start.id,
        scratch=str(scratch_folder(start.id)),
        root=str(place.root),
        file=str(place.file),
        session=session,
        home=str(Path.home()),
        folder=startup.folder,
        words=startup.words,
        config_folder=startup.config_folder,
        worktrees=worktrees,
        conversation=_conversation_of(start),
        rank=rank_of(team, start.seat.name),
    )
    rules_file = rules.file_of(place, start.seat.name)
    added = host.integrate(setup, dict(startup.variables), str(rules_file))
    return added._replace(files={**added.files, protocol.SETUP_FILE: json.dumps(setup._asdict())})


def _conversation_of(start: Start) -> str:
    return str(start.resumes.id if start.resumes else start.id)


def _folder_of(place: Place, start: Start) -> str:
    return str(start.worktree or folders.start_folder(place, start.seat))


def _fill(template: str, words: Mapping[str, str]) -> str:
    """In one pass, so that braces in the owner's rules stay text."""
    return re.sub(r"\{(\w+)\}", lambda field: words.get(field[1], field[0]), template)


def _label_of(seat: Seat) -> str:
    """Without a version, the default label would be the same `gpt 0` on every such seat."""
    is_default = seat.label.startswith(f"{seat.model} {PLACEHOLDER_VERSION}".lower())
    return seat.name if is_default and seat.version == PLACEHOLDER_VERSION else seat.label
