"""Whether an SSH login to this machine was made by one of its own agents.

The server starts each login afresh, so neither its parents nor its variables lead to the client.
But that client still runs here: it holds the other end of the connection, or it began just before.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import psutil

from team.host.process_facts import Description

_SERVERS = ("sshd", "sshd-session", "dropbear")
_CLIENTS = ("ssh", "dbclient")
_LOGIN_SECONDS = 15  # from a client's start to its login's


def agents_client(chain: Sequence[Description]) -> int | None:
    """The pid of the agent's SSH client that this chain of parents comes from."""
    below = [child for child, parent in pairwise(chain) if parent.goes_by(_SERVERS)]
    if not below:
        return None
    table = {each.pid: each for each in psutil.process_iter(["name", "ppid", "create_time"])}
    agents = _of_agents(table)
    client = _holding_connection(agents) or _begun_before(below[0].pid, agents, table)
    return client.pid if client else None


def _of_agents(table: dict[int, psutil.Process]) -> list[psutil.Process]:
    """Those that have a seat's mark in their variables, and all below them."""
    found = set()
    for pid, process in table.items():
        with suppress(psutil.Error, OSError):
            if "AGENT_UNATTENDED" in process.environ():
                found.add(pid)
    while more := {pid for pid, each in table.items() if each.info["ppid"] in found} - found:
        found |= more
    return [table[pid] for pid in found]


def _holding_connection(agents: Sequence[psutil.Process]) -> psutil.Process | None:
    ends = os.environ.get("SSH_CONNECTION", "").split()
    for process in agents if ends else ():
        with suppress(psutil.Error, OSError):
            for each in process.net_connections("tcp"):
                if [str(part) for part in (*each.laddr, *each.raddr)] == ends:
                    return process
    return None


def _begun_before(
    login: int, agents: Sequence[psutil.Process], table: dict[int, psutil.Process]
) -> psutil.Process | None:
    """A client accounts for one login, so that the owner's is not mistaken for it too."""

    def start(process: psutil.Process) -> float:
        return process.info["create_time"] or 0

    servers = {pid for pid, each in table.items() if each.info["name"] in _SERVERS}
    logins = (
        each for pid, each in table.items() if each.info["ppid"] in servers and pid not in servers
    )
    clients = sorted((each for each in agents if each.info["name"] in _CLIENTS), key=start)
    for each in sorted(logins, key=start):
        client = next((c for c in clients if 0 <= start(each) - start(c) <= _LOGIN_SECONDS), None)
        if each.pid == login:
            return client
        if client:
            clients.remove(client)
    return None
