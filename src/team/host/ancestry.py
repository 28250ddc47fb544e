"""The processes above one of this machine, which tell who a caller is.

Nearly every command asks. So this is no method of a host, whose imports take far longer.
"""

from typing import NamedTuple

from team.host.process_facts import Description


class Ancestry(NamedTuple):
    """The processes above one process."""

    chain: list[Description]  # a process, its parent and so on to the top
    multiplexer: str | None  # the one among them; a tmux of the user's own doesn't count
    agents_ssh: int | None = None  # the pid of an agent's `ssh`, if they began with its login


def of(pid: int) -> Ancestry | None:
    """None if the walk is cut short."""
    from team.host import logins, processes  # with psutil, which a caller that is known is spared

    if (chain := processes.ancestors(pid)) is None:
        return None
    multiplexer = next(filter(None, map(_multiplexer_of, chain)), None)
    return Ancestry(chain, multiplexer, logins.agents_client(chain))


def _multiplexer_of(process: Description) -> str | None:
    if "herdr" in process.names:
        return "herdr"
    if not any("tmux" in word for word in process.arguments):  # which spares most calls the import
        return None

    from team.host.mux.tmux import is_team_server

    return "tmux" if is_team_server(process.arguments) else None
