"""The failures that we expect, and their repairs. `cli.execute` prints them."""

import os
import shlex
from collections.abc import Callable, Iterator

CHECK_THE_DISK = "check the disk's free space and the permissions, then run this again"


class Repair:
    """What to do about a fault: a sentence, with a `{}` for each part.

    Its `team` commands are parts, so that `catalog.repairs` can aim them at a file or a session.
    Advice that names no such command is a plain string.
    """

    def __init__(self, template: str, *parts: "Repair | str") -> None:
        self._template = template
        self._parts = parts

    def commands(self) -> "Iterator[TeamCommand]":
        for part in self._parts:
            if isinstance(part, Repair):
                yield from part.commands()

    def words(self, flags_for: "Callable[[TeamCommand], list[str]]") -> str:
        """The sentence, with `flags_for(command)` after each command's verb."""
        parts = (part if isinstance(part, str) else part.words(flags_for) for part in self._parts)
        return self._template.format(*parts)

    def __str__(self) -> str:
        return self.words(lambda _: [])


class TeamCommand(Repair):
    """One command to run: `TeamCommand("worktree remove", task)`."""

    def __init__(self, verb: str, *arguments: str) -> None:
        self.verb = verb
        self.arguments = arguments

    def commands(self) -> "Iterator[TeamCommand]":
        yield self

    def words(self, flags_for: "Callable[[TeamCommand], list[str]]") -> str:
        return shlex.join(["team", *self.verb.split(), *flags_for(self), *self.arguments])


ASK_THE_DOCTOR = Repair("run `{}`", TeamCommand("doctor"))


class TeamError(Exception):
    """A failure that is shown to the user as a cause and a repair, without a traceback.

    `reason` completes the JSON id `<command>.<reason>`. Each line of `message` is one cause.
    """

    exit_code = 1

    def __init__(
        self,
        reason: str,
        message: str,
        repair: Repair | str | None = None,
        *,
        rule: str | None = None,
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.repair = repair
        self.rule = rule

    @property
    def with_repair(self) -> str:
        """The message and the repair on one line, for a failure that does not end the command."""
        return f"{self.message}; {self.repair}" if self.repair else self.message


class Refused(TeamError):
    """The request was understood, and it may not or could not be carried out."""


class Unreadable(TeamError):
    """A file, the state or the multiplexer can't be read, so nothing can be decided."""

    exit_code = 2


class UsageError(Unreadable):
    """The invocation is wrong. It is printed with the usage."""

    def __init__(self, message: str) -> None:
        super().__init__("invocation", message)


def of_system(error: OSError) -> TeamError:
    """What the system has refused us, in the user's terms."""
    if isinstance(error, FileNotFoundError) and not error.filename and _folder_is_gone():
        return Unreadable("system", "the working folder no longer exists", "`cd` to the project")
    cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return Refused("system", cause, CHECK_THE_DISK)


def as_team_error(error: TeamError | OSError) -> TeamError:
    return of_system(error) if isinstance(error, OSError) else error


def _folder_is_gone() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False


def as_our_fault(error: BaseException) -> str:
    """Words for a failure that we did not expect."""
    return f"a fault in team itself: {type(error).__name__}: {error}"
