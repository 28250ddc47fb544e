"""One line of the doctor's report."""

from typing import Literal, NamedTuple


class DoctorFinding(NamedTuple):
    """One thing that was checked, and whether it blocks a launch."""

    level: Literal["ok", "warn", "miss", "note"]
    text: str
    blocks: bool = False  # `up` and `add` refuse to run


def ok(text: str) -> DoctorFinding:
    return DoctorFinding("ok", text)


def warn(text: str) -> DoctorFinding:
    return DoctorFinding("warn", text)


def miss(text: str, *, blocks: bool = True) -> DoctorFinding:
    return DoctorFinding("miss", text, blocks)


def note(text: str) -> DoctorFinding:
    return DoctorFinding("note", text)
