"""The finding on a seat's launch line, which the seat's host reads."""

import os
from collections.abc import Mapping
from pathlib import Path

from team.agents import profiles
from team.doctor.finding import DoctorFinding, miss, note, warn
from team.host.protocol import LineCheck, System
from team.roster.model import Seat


def finding(
    host: System, seat: Seat, folder: Path, root: Path, environment: Mapping[str, str]
) -> DoctorFinding | None:
    """What is wrong with the seat's launch line. A `miss` leaves out this seat alone."""
    path, binary = environment.get("PATH", os.defpath), profiles.load(seat.cli).binary
    where = (None, None) if seat.host else (str(folder), str(root))
    (fault,) = host.check_lines([LineCheck(seat.launch, binary, path, *where)])
    if fault is None:
        return None
    text = f"{seat.name}: {fault.text}"
    if fault.level == "miss":
        return miss(text, blocks=False)
    return warn(text) if fault.level == "warn" else note(text)
