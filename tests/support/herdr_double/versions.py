"""How the recorded releases differ."""

from typing import NamedTuple


class Version(NamedTuple):
    number: str
    protocol: int
    capabilities: tuple[str, ...]
    size: tuple[int, int]  # of a pane while no client is attached
    grace: float  # for this many seconds a new agent's status is not read from its screen
    old: bool  # names are free text and stick to any pane; no titles; resuming waits for a client
    journal: str = ""  # the file that requests are appended to
    late_every: int = 0  # every nth request loses the race with the server's first look
    late_by: float = 0.1
    lag: float = 0  # for this many seconds an agent that has stopped working is still said to work


VERSIONS = {
    "0.7.1": Version("0.7.1", 14, ("live_handoff",), (53, 23), 3, old=True),
    "0.8.2": Version(
        "0.8.2", 20, ("live_handoff", "detached_server_daemon"), (93, 39), 3, old=False
    ),
}
