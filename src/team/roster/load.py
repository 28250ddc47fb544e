"""Read a team file, and turn its text into a `Team` or into all that is wrong with it."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from team.errors import Unreadable
from team.roster import trust
from team.roster.build import build
from team.roster.document import Node, NotYaml, compose
from team.roster.model import Derived, Problem, Team
from team.roster.report import MAX_PROBLEMS, FileReport, TooManyProblems
from team.roster.schema import FILE, FILE_2
from team.store.paths import Place

MAX_BYTES = 1_000_000
_NOT_UTF_8 = "the file is not UTF-8 text: save it as UTF-8"


class _FileError(Unreadable):
    def __init__(self, problems: Iterable[Problem], reason: str | None = None) -> None:
        self.problems = _by_line(problems)
        self.first = str(self.problems[0])
        has_line = any(problem.line for problem in self.problems)
        reason = reason or ("file-invalid" if has_line else "file")
        super().__init__(reason, "\n".join(map(str, self.problems)))


class MissingFile(_FileError):
    """There is no file."""


class InvalidFile(_FileError):
    """The file is there, and can't be used."""


def read_text(place: Place) -> str:
    """The file exactly as it is saved, with any byte order mark and CRLF."""
    if (text := read_yaml(place.file)) is None:
        repair = "`team init` writes one, and `team init --restore` the one you last approved"
        raise MissingFile([Problem(None, f"no team file at {place.file}: {repair}")])
    return text


def read_yaml(path: Path) -> str | None:
    """The text of a YAML file. None if there is no such file."""
    try:
        # Opening a pipe would wait for a writer for ever.
        with open(path, "rb", opener=lambda name, how: os.open(name, how | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise InvalidFile([Problem(None, f"{path} is not a regular file")])
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InvalidFile([Problem(None, f"{path} can't be read: {error.strerror}")]) from None
    if len(data) > MAX_BYTES:
        raise InvalidFile([Problem(None, f"{path} is larger than {MAX_BYTES:,} bytes")])
    if b"\0" in data[:2]:  # UTF-16 without its mark would pass for UTF-8
        raise InvalidFile([Problem(1, _NOT_UTF_8)])
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidFile([Problem(line, _NOT_UTF_8)]) from None


def parse(text: str, place: Place, derived: Derived | None = None, *, placed: bool = False) -> Team:
    """Check a team file's text, and build its team.

    With `placed`, the rules of `placement` apply too.
    Format 2 looks at the machine, unless it is given what an approval has `derived` there.
    """
    report = FileReport(FILE.homes_of)
    try:
        root = compose(text)
        is_format_2 = _reads_as_format_2(root)
        file = (FILE_2 if is_format_2 else FILE).read(root, "", report)
        if not isinstance(root.value, dict):
            raise InvalidFile(report.errors)
        if is_format_2:
            from team.roster import derive

            team = derive.build(file, place, derived, report)
        else:
            team = build(file, None, report)
        trust.check_spelling(file, place, report)
        is_well_formed = not report.errors
        if placed:
            from team.roster import placement

            placement.check(team, file, place, report)
    except NotYaml as error:
        raise InvalidFile([error.problem]) from None
    except TooManyProblems:
        last = Problem(None, f"the rest was not read after {MAX_PROBLEMS} problems")
        raise InvalidFile([*report.errors, last]) from None
    if report.errors:
        raise InvalidFile(report.errors, "placed" if is_well_formed else None)
    return team._replace(warnings=_by_line(report.warnings))


def _reads_as_format_2(root: Node) -> bool:
    """A file is judged as what it looks like where its `format` is the one thing amiss."""
    if not isinstance(keys := root.value, dict):
        return False
    if "format" in keys and keys["format"].typed == 2:
        return True
    entries = keys["seats"].value if "seats" in keys else None
    if not (entries and isinstance(entries, list)) or keys.keys() & {"project", "operator"}:
        return False
    seats = [each.value if isinstance(each.value, dict) else {} for each in entries]
    return all("cli" in seat and not seat.keys() & {"vendor", "version"} for seat in seats)


def _by_line(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    return tuple(sorted(problems, key=lambda problem: (problem.line is None, problem.line)))
