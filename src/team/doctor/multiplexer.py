"""Findings on the multiplexer and the session."""

from team.doctor import probes
from team.doctor.finding import DoctorFinding, miss, note, ok, warn
from team.host.multiplexer import Multiplexer, Unreachable

_SESSION = {"running": "is running", "stopped": "is stopped", "absent": "is not running"}


def findings(mux: Multiplexer) -> list[DoctorFinding]:
    found = []
    try:
        if (version := mux.version()) is None:
            return [not_installed(mux)]
        where = probes.against_tested(version, mux.oldest, mux.newest)
        name = f"{mux.name} {version}"
        found.append(warn(f"{name} {where}") if where else ok(name))
        found.append(note(f"session {mux.session} {_SESSION[mux.presence()]}"))
    except Unreachable as error:
        found.append(miss(error.message))
    return found


def not_installed(mux: Multiplexer) -> DoctorFinding:
    return miss(f"install `{mux.name}`: it is not on the PATH")
