"""The command and the environment that one launch of a seat gets."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from team.agents import protocol
from team.agents.protocol import Additions, Setup, Startup
from team.authority.ranks import rank_of
from team.host import connect
from team.host.multiplexer import Launch
from team.host.protocol import Site, System
from team.host.tags import Tag
from team.launch_line import parse
from team.lifecycle.plan import Start
from team.project import Project
from team.roster import trust
from team.roster.model import PLACEHOLDER_VERSION, Seat, Team
from team.screens.profile import SITUATIONS, Flags, Profile
from team.seats import environment, folders, rules, sites
from team.store.paths import Place, lobby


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
    name, team, place = start.seat.host, project.team, project.place
    site = sites.site_of(project, name) if name else None
    builder = _Builder(
        project.hosts[name], team, place, project.session, profile, start, headless, site
    )
    return builder.build(sites.values_for(project, [start.seat], values))


def sketch(team: Team, place: Place, session: str, profile: Profile, start: Start) -> Invocation:
    """A launch that is only shown. It asks no far host, so it goes by this machine's settings."""
    return _Builder(connect.this_machine(), team, place, session, profile, start).build(os.environ)


def put_files(host: System, invocations: list[Invocation]) -> list[None]:
    """Make the folders and write the files that these launches need."""
    folders = [str(folder) for each in invocations for folder in each.folders]
    host.put(
        folders, {str(path): text for each in invocations for path, text in each.files.items()}
    )
    return [None] * len(invocations)


def shown(invocation: Invocation) -> str:
    """The whole command on one line."""
    return f"AGENT_UNATTENDED=1 {parse(invocation.launch.line).filled(invocation.brief_arguments)}"


def preview(team: Team, place: Place, profile: Profile, seat: Seat) -> str:
    """What a fresh launch of `seat` would run."""
    return shown(sketch(team, place, team.session, profile, Start(seat, "<id>")))


class _Builder:
    """Puts one `Invocation` together from the seat, its CLI's profile and its integration."""

    def __init__(
        self,
        host: System,
        team: Team,
        place: Place,
        session: str,
        profile: Profile,
        start: Start,
        headless: bool = False,
        site: Site | None = None,
    ) -> None:
        self._host, self._team, self._place, self._session = host, team, place, session
        self._profile, self._start, self._headless = profile, start, headless
        self._seat = seat = start.seat
        self._site, self._scratch = site, sites.scratch_of(site, start.id)
        self._folder = str(start.far_folder or start.worktree or folders.start_folder(place, seat))
        in_clone = self._folder.removesuffix(f"/{os.path.normpath(seat.cwd)}")
        self._root = in_clone if site else str(place.root)
        self._conversation = str(start.resumes.id if start.resumes else start.id)
        self._rules = rules.text(team, place, seat, start.worktree, start.task)
        self._rules_file = sites.rules_file(place, site, seat.name, start.id)
        has_worktrees = seat.mode == "worktree" and not seat.host
        self._worktrees = trust.worktrees_folder(team, place) if has_worktrees else None
        self._needs_folder = self._worktrees is not None and start.worktree is None
        self._line = parse(seat.launch, profile.binary)

    def build(self, values: Mapping[str, str]) -> Invocation:
        seat, start, scratch = self._seat, self._start, self._scratch
        variables = environment.for_seat(seat, values, has_task=start.worktree is not None)
        variables |= environment.team_variables(self._place, self._session)
        variables |= {**start.far_variables, "TMUX_TMPDIR": str(scratch)}
        if self._site and self._site.relay:
            variables["TEAM_RELAY"] = self._site.relay
        startup = Startup.of(self._profile, seat.launch, variables, Path(self._folder))
        added = self._additions(startup)
        by_message = self._needs_message(added)
        flags = self._flags(added, by_message=by_message)
        words, brief = self._words(added)
        variables |= {k: _fill(text, words) for flag in flags for k, text in flag.variables.items()}
        templates: list[str] = []
        for flag in flags:
            templates += flag.arguments_after([*startup.words, *templates])
        launch = Launch(
            tag=str(Tag(seat.name, seat.cli, start.id, start.temporary, host=seat.host)),
            label=_label_of(seat),
            folder=self._folder,
            # Its text shows a host where our arguments go.
            line=self._line.text if len(self._line.commands) > 1 else seat.launch,
            arguments=tuple(_fill(word, words) for word in templates),
            environment=variables,
            needs_last_words=self._needs_last_words(flags),
        )
        files = {scratch / name: text for name, text in added.files.items()}
        if added.rules_at:
            files[scratch / added.rules_at] = self._rules
        if by_message or not any("{rules" in word for word in templates):
            files[self._rules_file] = self._rules
        to_make = (scratch, self._worktrees) if self._worktrees else (scratch,)
        shortened = tuple(_fill(word, brief) for word in templates)
        return Invocation(launch, self._rules, by_message, files, to_make, shortened)

    def _needs_last_words(self, flags: Sequence[Flags]) -> bool:
        """They decide on a second try, and they are all that a failing shell or script leaves."""
        is_cli_alone = self._line.is_literal and self._line.command.runs(self._profile.binary)
        may_be_refused = self._start.resumes or any(flag.refused_with for flag in flags)
        return bool(may_be_refused) or not is_cli_alone

    def _additions(self, startup: Startup) -> Additions:
        """What the CLI's integration adds, with the file from which its hooks know the launch."""
        if protocol.load(self._profile.cli) is None:
            return Additions()
        setup = Setup(
            cli=self._profile.cli,
            launch=self._start.id,
            scratch=str(self._scratch),
            root=self._root,
            file=str(self._place.file),
            session=self._session,
            home=self._site.home if self._site else str(Path.home()),
            folder=startup.folder,
            words=startup.words,
            config_folder=startup.config_folder,
            worktrees=str(self._worktrees) if self._needs_folder and not self._headless else None,
            conversation=self._conversation,
            rank=rank_of(self._team, self._seat.name),
            relay=self._site.relay if self._site else None,
        )
        added = self._host.integrate(setup, dict(startup.variables), str(self._rules_file))
        # Without the variables' values, since a line such as `--api-key "$KEY"` holds a secret.
        stored = json.dumps(setup._replace(words=self._line.words({}))._asdict())
        return added._replace(files={**added.files, protocol.SETUP_FILE: stored})

    def _needs_message(self, added: Additions) -> bool:
        """Whether the rules have to be typed, for want of a flag that gives the current ones."""
        flag = None if "rules" in added.withheld else self._profile.launch.get("rules")
        # Flags without arguments leave the rules to the hooks, which a headless run does not get.
        has_flag = flag is not None and (not self._headless or bool(flag.arguments))
        if self._start.resumes is None:
            return not has_flag
        has_changed = self._start.resumes.rules != rules.digest(self._rules)
        return has_changed and (self._profile.resumes_old_rules or not has_flag)

    def _flags(self, added: Additions, *, by_message: bool) -> list[Flags]:
        """Those of the profile's flags whose situation holds, and that nothing has ruled out."""
        profile, start = self._profile, self._start
        holds = {
            "resume": start.resumes is not None,
            "fresh": start.resumes is None,
            "always": True,
            "unattended": self._seat.permissions == "unattended",
            "folder": self._needs_folder,
            "rules": True,
            "rules_message": by_message,
            "headless": self._headless,
        }
        due = {name: profile.launch.get(name, Flags()) for name in SITUATIONS if holds[name]}
        if not self._headless:
            due |= {name: each for name, each in profile.integration.items() if holds[each.when]}
        return [each for name, each in due.items() if name not in {*added.withheld, *start.without}]

    def _words(self, added: Additions) -> tuple[dict[str, str], dict[str, str]]:
        """What fills each `{name}` of a flag: in the launch, and where a person is shown it."""
        long_words = {
            "rules": self._rules,
            # The launch's id marks its conversation as ours, for a CLI that chooses its own ids.
            "rules_quoted": json.dumps(
                f"{self._rules}(Launch {self._start.id})", ensure_ascii=False
            ),
            "scratch": str(self._scratch),
            **added.words,
        }
        words = long_words | {
            "conversation": self._conversation,
            "folder": str(self._worktrees),
            "rules_file": str(self._rules_file),
        }
        return words, words | {name: f"<{name.removesuffix('_quoted')}>" for name in long_words}


def _fill(template: str, words: Mapping[str, str]) -> str:
    """In one pass, so that braces in the owner's rules stay text."""
    return re.sub(r"\{(\w+)\}", lambda field: words.get(field[1], field[0]), template)


def _label_of(seat: Seat) -> str:
    """Without a version, the default label would be the same `gpt 0` on every such seat."""
    is_default = seat.label.startswith(f"{seat.model} {PLACEHOLDER_VERSION}".lower())
    return seat.name if is_default and seat.version == PLACEHOLDER_VERSION else seat.label
