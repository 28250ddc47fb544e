"""The states a screen can show, and the sets of them that callers ask about."""

from enum import StrEnum
from typing import NamedTuple


class Reading(StrEnum):
    """What a seat's screen shows."""

    STARTING = "starting"
    IDLE = "idle"
    UNSENT = "unsent"
    WORKING = "working"
    PERMISSION = "permission"
    QUESTION = "question"
    TRUST = "trust"
    LOGIN = "login"
    NOTICE = "notice"
    MENU = "menu"
    EXIT_QUESTION = "exit-question"
    LIMIT = "limit"
    EXITED = "exited"
    UNKNOWN = "unknown"
    UNREACHABLE = "unreachable"  # its host does not answer, so there is no screen to read


START_DIALOGS = frozenset({Reading.TRUST, Reading.LOGIN, Reading.NOTICE})
DIALOGS = START_DIALOGS | {Reading.PERMISSION, Reading.QUESTION, Reading.EXIT_QUESTION}


class Model(NamedTuple):
    """A model's family and version."""

    family: str  # `Claude Opus`
    version: str  # `5.5`

    def __str__(self) -> str:
        return f"{self.family} {self.version}"

    def belongs_to(self, family: str) -> bool:
        """Whether it is of this family.

        `Claude` stands for any of its families, since a CLI's default depends on the plan.
        """
        return family.casefold() in (self.family.casefold(), self.family.split()[0].casefold())


class Verdict(NamedTuple):
    """A reading, with the rule that gave it and the model that the screen names."""

    reading: Reading
    rule: str  # names what matched, for a person who disputes the reading
    model: Model | None = None
