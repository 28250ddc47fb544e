"""Failures we expect. `cli.execute` is the one place that prints them and picks the exit code."""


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


class Refused(TeamError):
    """The request was understood, and it may not or could not be carried out."""


class Unreadable(TeamError):
    """A file, the state or the multiplexer can't be read, so nothing can be decided."""

    exit_code = 2


class UsageError(Unreadable):
    """The invocation is wrong. It is printed with the usage."""

    def __init__(self, message: str) -> None:
        super().__init__("invocation", message)


def as_our_fault(error: BaseException) -> str:
    """Words for a failure that we did not expect."""
    return f"a fault in team itself: {type(error).__name__}: {error}"
