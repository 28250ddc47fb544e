"""The lobby: one empty, private folder that every CLI can be trusted in once."""

from collections.abc import Iterator

from team.agents import profiles
from team.doctor.finding import DoctorFinding, miss, note, ok
from team.errors import Refused
from team.host.protocol import System


def problem(host: System, *, make: bool = False) -> str | None:
    """Why no seat may start there, with the repair. A lobby that is yet to be made is fine."""
    if (lobby := host.lobby((), make)).fault:  # an empty one spares us loading every profile
        lobby = host.lobby(list(_kept_by_clis()), make)
    return f"the lobby {lobby.path}: {lobby.fault}" if lobby.fault else None


def prepare(host: System) -> None:
    """Make the lobby if it is absent, and check it afresh."""
    if fault := problem(host, make=True):
        raise Refused("lobby", fault)


def findings(host: System) -> Iterator[DoctorFinding]:
    lobby = host.lobby(list(kept := _kept_by_clis()), False)
    name = f"the lobby {lobby.path}"
    if lobby.fault:
        yield miss(f"{name}: {lobby.fault}")
    elif lobby.holds is None:
        yield ok(f"{name}: will be created at the first launch")
    else:
        yield ok(f"{name}: verified")
        for file in lobby.holds:
            if not file.endswith((".lock", "/")):
                reach = "it applies to every seat that starts there, in any project"
                yield note(f"{name}: {kept[file]} keeps {file} in it; {reach}")


def _kept_by_clis() -> dict[str, str]:
    """Every project shares the lobby, so every profile counts."""
    return {file: cli for cli in profiles.names() for file in profiles.load(cli).lobby_files}
