"""Who is calling, told by the processes above us. A variable can deny rights, never grant them."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from team.agents import shipped
from team.authority.ranks import Rank, rank_of
from team.errors import TeamError
from team.host import ancestry

if TYPE_CHECKING:
    from team.project import Project


class Caller(NamedTuple):
    """Who runs this command, and with what rank."""

    rank: Rank
    seat: str | None = None
    why: str = ""  # why it is unplaced, or why a lead's seat does not count as one
    multiplexer: str | None = "tmux"  # None for a script, whose rights seldom need the project read
    host: str | None = None  # of a call that came from another machine

    @property
    def is_owner(self) -> bool:
        return self.rank in ("owner", "script")

    @property
    def name(self) -> str:
        return self.seat or ("owner" if self.is_owner else "unplaced")

    def __str__(self) -> str:
        if self.seat:
            return self.seat
        return "owner" if self.rank == "owner" else f"unplaced ({self.why})"


OWNER = Caller("owner")
_SCRIPT = Caller("script", why="it has no terminal", multiplexer=None)


class Lineage(NamedTuple):
    """What the walk up the process tree found."""

    pids: frozenset[int] | None  # None if the walk was cut short
    inside: str | None = None  # the multiplexer above us; a tmux of the owner's own doesn't count
    agent: str | None = None
    agents_ssh: int | None = None

    def caller(self, load_project: Callable[[], "Project"]) -> Caller:
        if self.pids is None:
            return Caller("unplaced", why="its parent processes can't be read")
        if self.inside:
            return _caller_in_pane(self.inside, self.pids, load_project)
        if self.agents_ssh:
            why = f"its SSH login began with an agent's ssh, pid {self.agents_ssh}"
            return Caller("unplaced", why=f"{why}; if you are the owner, log in again")
        is_unattended = "AGENT_UNATTENDED" in os.environ
        if not self.agent and not is_unattended:
            return OWNER if os.isatty(0) else _SCRIPT
        multiplexer = multiplexer_in_use(load_project)
        if self.agent:
            why = f"it is run by an agent ({self.agent}) outside {multiplexer}"
            return Caller("unplaced", why=why, multiplexer=multiplexer)
        return Caller("unplaced", why="AGENT_UNATTENDED is set", multiplexer=multiplexer)


def trace() -> Lineage:
    if (above := ancestry.of(os.getppid())) is None:
        return Lineage(None)
    pids = frozenset(ancestor.pid for ancestor in above.chain)
    if above.multiplexer:
        return Lineage(pids, above.multiplexer)
    agents = shipped.process_names()
    for ancestor in above.chain:
        if names := agents.intersection(ancestor.names):
            return Lineage(pids, agent=min(names))
    return Lineage(pids, agents_ssh=above.agents_ssh)


def on_far_host(project: "Project", host: str, terminal: str) -> Caller:
    """The seat whose launch the ledger has open in that terminal. A host can name no other."""
    from team.store import ledger

    for launch in ledger.open_launches(project.place):
        if (launch.session, launch.host, launch.terminal) == (project.session, host, terminal):
            return Caller(rank_of(project.team, launch.seat), launch.seat, host=host)
    return Caller("unplaced", why=f"it runs on {host}, in a pane that is no seat's", host=host)


def multiplexer_in_use(load_project: Callable[[], "Project"]) -> str:
    """Only for the wording of a refusal, so a project that can't be read is no obstacle."""
    try:
        return load_project().hosts.local.mux.name
    except TeamError:
        from team.host import connect

        return connect.default_name()


def _caller_in_pane(
    multiplexer: str, pids: frozenset[int], load_project: Callable[[], "Project"]
) -> Caller:
    try:
        if seat := _seat_above(pids, load_project()):
            return seat._replace(multiplexer=multiplexer)
        why = f"it runs in a {multiplexer} pane that is no seat's"
    except TeamError as error:
        why = f"it runs inside {multiplexer}, and {error.message}"
    return Caller("unplaced", why=why, multiplexer=multiplexer)


def _seat_above(pids: frozenset[int], project: "Project") -> Caller | None:
    from team.host.tags import seat_panes
    from team.store.state import seats_of

    pane = next((pane for pane in project.hosts.local.mux.panes() or [] if pane.pid in pids), None)
    if pane is None:
        return None
    records = seats_of(project.state["sessions"].get(project.session, {}))
    found = next(seat_panes([pane], records, labels={}), None)
    if found and found.proof not in ("record", "tag"):  # anyone can give a pane a label
        found = None
    if (name := found.seat if found else pane.agent_name) is None:
        return None
    rank, record = rank_of(project.team, name), records.get(name)
    where = record.pane if record else None
    # A tag stands in for a record that was lost, or that has not been given its pane yet.
    tag = found.tag if found else None
    is_tagged = tag and not where and (record is None or record.launch == tag.launch)
    if rank == "seat" or (found and found.proof == "record") or is_tagged:
        return Caller(rank, name)
    why = f"records {name} on pane {where}, not {pane.id}" if where else f"has no pane for {name}"
    return Caller("seat", name, f"the state {why}: the owner runs `team down`, then `team up`")
