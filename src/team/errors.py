"""Failures we expect. `cli.execute` is the one place that prints them and picks the exit code."""

import os

CHECK_THE_DISK = "check the disk's free space and the permissions, then run this again"


class TeamError(Exception):
    """`reason` completes the JSON id `<command>.<reason>`. Each line of `message` is one cause."""

    exit_code = 1

    def __init__(
        self, reason: str, message: str, repair: str | None = None, *, rule: str | None = None
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.repair = repair
        self.rule = rule

    @property
    def with_repair(self) -> str:
        """For a failure that is reported in passing, and does not end the command."""
        return "; ".join(filter(None, (self.message, self.repair)))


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


def _folder_is_gone() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False


def as_our_fault(error: BaseException) -> str:
    """Words for a failure that we did not expect."""
    return f"a fault in team itself: {type(error).__name__}: {error}"
