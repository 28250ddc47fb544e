"""Put a repair into words, with the flags that aim its commands at the right team."""

from pathlib import Path

from team.catalog import VERBS
from team.catalog.verb import FILE, SESSION
from team.errors import Repair, TeamCommand
from team.project import Project
from team.store.paths import FILE_IN_ROOT


def for_project(project: Project, repair: Repair | str) -> str:
    """`repair` as it has to be typed to act on this project's file and session."""
    place = project.place
    file = None if place.file == place.root / FILE_IN_ROOT else place.file
    return with_flags(repair, file, session_flag_value(project))


def session_flag_value(project: Project) -> str | None:
    """The project's session, unless plain commands act on it anyway."""
    return None if project.session == project.team.session else project.session


def with_flags(repair: Repair | str, file: Path | None, session: str | None) -> str:
    """`repair` with `--file` and `--session` on each command whose verb takes them."""

    def flags_for(command: TeamCommand) -> list[str]:
        # `send` calls the first `--team-file`, since its `--file` is the message.
        names = {option.dest: option.name for option in VERBS[command.verb].options}
        return [
            word
            for dest, value in ((FILE.dest, file), (SESSION.dest, session))
            if value and dest in names and names[dest] not in command.arguments
            for word in (names[dest], str(value))
        ]

    return repair if isinstance(repair, str) else repair.words(flags_for)
