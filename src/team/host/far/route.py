"""How to get a byte stream to a host. It is all that differs between the kinds of host."""

from collections.abc import Sequence
from typing import Protocol

from team.host.multiplexer import Unreachable

SILENCE = "silent"  # the reason of an `Unreachable` that it took a time-out to find


class Route(Protocol):
    """A way to run a program on one host."""

    def command(self, words: Sequence[str], *, terminal: bool = False) -> list[str]:
        """The command that runs `words` there, on our standard streams or in our terminal."""

    def explain(self, errors: str) -> Unreachable:
        """The cause and repair, when that command has printed `errors` and ended unanswered."""
