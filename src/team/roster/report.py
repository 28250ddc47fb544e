"""What is wrong with a team file, gathered so that one run shows it all."""

from collections.abc import Callable, Iterator

from team.roster.model import Problem

MAX_PROBLEMS = 200
WHOLE_FILE = "the file"  # where a problem is, if under no key


class FileReport:
    """Gathers a file's errors and warnings."""

    def __init__(self, homes_of: Callable[[str, str], Iterator[str]]) -> None:
        self.homes_of = homes_of  # the sections of the whole file that know a misplaced key
        self.errors: dict[Problem, None] = {}  # an ordered set: an alias repeats its faults
        self.warnings: dict[Problem, None] = {}

    def error(self, line: int | None, message: str) -> None:
        self.errors[Problem(line, message)] = None
        if len(self.errors) >= MAX_PROBLEMS:
            raise TooManyProblems

    def fault(self, line: int | None, where: str, problem: str) -> None:
        """Report an error in the value at `where`."""
        self.error(line, f"{where} {problem}")

    def warn(self, line: int | None, message: str) -> None:
        self.warnings[Problem(line, message)] = None


class TooManyProblems(Exception):
    """The rest of the file is not worth reading."""
