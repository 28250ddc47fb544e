"""The command and the environment that one launch of a seat gets."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from team.authority.project import Project
from team.lifecycle.plan import Start
from team.mux import shell
from team.mux.protocol import Launch
from team.mux.tags import Tag
from team.roster import trust
from team.roster.model import Seat, Team
from team.screens.profiles import Profile
from team.seats import environment, folders, rules
from team.store.paths import Place


class Invocation(NamedTuple):
    launch: Launch
    rules: str
    rules_by_message: bool
    files: Mapping[Path, str]  # to be written before the launch
    folders: tuple[Path, ...]  # to be made before the launch


def build(
    project: Project, profile: Profile, start: Start, values: Mapping[str, str]
) -> Invocation:
    return _build(project.team, project.place, project.session, profile, start, values)


def _build(
    team: Team,
    place: Place,
    session: str,
    profile: Profile,
    start: Start,
    values: Mapping[str, str],
) -> Invocation:
    seat = start.seat
    told = rules.text(team, place, seat, start.worktree)
    worktrees = trust.worktrees_folder(team, place) if seat.mode == "worktree" else None
    scratch = folders.scratch_folder(start.id)
    situations = {
        "resume": start.resumes is not None,
        "fresh": start.resumes is None,
        "always": True,
        "unattended": seat.permissions == "unattended",
        "folder": worktrees is not None and start.worktree is None,
        "rules": True,
    }
    words = {
        "conversation": str(start.resumes.id if start.resumes else start.id),
        "folder": str(worktrees),
        "rules": told,
        "rules_toml": json.dumps(told, ensure_ascii=False),
        "rules_file": str(rules.file_of(place, seat.name)),
    }
    flags = [
        profile.launch[name] for name, now in situations.items() if now and name in profile.launch
    ]
    variables = {
        **environment.for_seat(seat, values),
        **environment.whereabouts(place, session),
        "TMUX_TMPDIR": str(scratch),
        **{name: _fill(value, words) for flag in flags for name, value in flag.variables.items()},
    }
    launch = Launch(
        tag=str(Tag(seat.name, seat.cli, start.id, start.temporary)),
        label=seat.label,
        folder=str(start.worktree or folders.start_folder(place, seat)),
        line=seat.launch,
        arguments=tuple(_fill(word, words) for flag in flags for word in flag.arguments),
        environment=variables,
    )
    knows_rules = start.resumes is not None and start.resumes.rules == rules.digest(told)
    by_message = "rules" not in profile.launch and not knows_rules
    needs_file = by_message or "{rules_file}" in str(profile.launch.get("rules"))
    files = {rules.file_of(place, seat.name): told} if needs_file else {}
    return Invocation(launch, told, by_message, files, (scratch, *filter(None, [worktrees])))


def shown(invocation: Invocation) -> str:
    """The whole command on one line, with the rules' text left out."""
    told = (invocation.rules, json.dumps(invocation.rules, ensure_ascii=False))
    arguments = tuple(
        word.replace(told[1], "<rules>").replace(told[0], "<rules>")
        for word in invocation.launch.arguments
    )
    return (
        f"AGENT_UNATTENDED=1 {shell.command_line(invocation.launch._replace(arguments=arguments))}"
    )


def preview(team: Team, place: Place, profile: Profile, seat: Seat) -> str:
    """What a fresh launch of `seat` would run."""
    return shown(_build(team, place, team.session, profile, Start(seat, "<id>"), {}))


def _fill(template: str, words: Mapping[str, str]) -> str:
    """In one pass, so that braces in the owner's rules stay text."""
    return re.sub(r"\{(\w+)\}", lambda field: words.get(field[1], field[0]), template)
