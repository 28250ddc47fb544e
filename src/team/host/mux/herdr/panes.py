"""Putting a `Pane` together from herdr's lists, its process facts and our ticket."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from team.host.multiplexer import Pane
from team.host.mux.herdr.client import ApiCall, HerdrClient, JsonObject, Reply
from team.host.mux.herdr.tickets import Ticket
from team.screens.screen import Capture

# For a pane that herdr lists and has not started. No system hands out this pid.
NO_PROCESS = 2**31 - 1
# By this rule herdr calls Codex blocked while an old answer says "would you like to … yes".
_ANY_QUESTION_ON_SCREEN = "weak_blocker"


class HerdrRecords(NamedTuple):
    """herdr's records, by id. Only an agent's record has its name, only a workspace's its label."""

    panes: dict[str, JsonObject]
    workspaces: dict[str, JsonObject]
    agents: dict[str, JsonObject]

    def holds(self, pane: Pane) -> bool:
        """Whether its id still means the same terminal."""
        return self.panes.get(pane.id, {}).get("terminal_id") == pane.terminal

    def opened_from(self, workspace_id: str) -> list[str]:
        """The workspaces that herdr closes along with this one: its repository's worktrees."""
        trees = {key: each.get("worktree") or {} for key, each in self.workspaces.items()}
        own = trees.pop(workspace_id, {})
        if not own or own.get("is_linked_worktree"):
            return []
        return [key for key, tree in trees.items() if tree.get("repo_key") == own.get("repo_key")]


def listing(
    client: HerdrClient, kinds: Sequence[str] = ("pane", "workspace", "agent")
) -> HerdrRecords:
    replies = client.ask_all([ApiCall(f"{kind}.list") for kind in kinds])
    tables: dict[str, dict[str, JsonObject]] = {"pane": {}, "workspace": {}, "agent": {}}
    with client.parsing_reply():
        for kind, reply in zip(kinds, replies, strict=True):
            key = "workspace_id" if kind == "workspace" else "pane_id"
            tables[kind] = {each[key]: each for each in client.result_of(reply)[f"{kind}s"]}
    return HerdrRecords(*tables.values())


def listing_of(client: HerdrClient, pane_ids: Sequence[str]) -> HerdrRecords:
    """List at least these panes.

    herdr may scan every process for each, so a few are asked for by id.
    """
    listed = listing(client, ["workspace"])
    if 2 * len(pane_ids) > len(listed.workspaces):
        return listing(client, ["pane", "agent"])._replace(workspaces=listed.workspaces)
    panes = client.ask_all([ApiCall("pane.get", {"pane_id": each}) for each in pane_ids])
    agents = client.ask_all([ApiCall("agent.get", {"target": each}) for each in pane_ids])
    with client.parsing_reply():
        for pane, agent in zip(panes, agents, strict=True):
            if not pane.is_gone:
                record = client.result_of(pane)["pane"]
                listed.panes[record["pane_id"]] = record
                listed.agents[record["pane_id"]] = agent.result.get("agent", {})
    return listed


def process_request(pane_id: str) -> ApiCall:
    return ApiCall("pane.process_info", {"pane_id": pane_id})


def screen_request(pane_id: str) -> ApiCall:
    """The request for a pane's screen.

    Never herdr's default, a plain `recent` read: that scrolls a full-screen program.
    """
    return ApiCall("pane.read", {"pane_id": pane_id, "source": "visible", "format": "ansi"})


def screen_text(client: HerdrClient, reply: Reply) -> str | None:
    with client.parsing_reply():
        return None if reply.code else str(reply.result["read"]["text"].replace("\r\n", "\n"))


def survey(client: HerdrClient, tickets: Path) -> list[Pane]:
    """Every pane. herdr is not asked what runs in one whose ticket already tells."""
    listed = listing(client)
    with client.parsing_reply():
        known = {
            pane_id: {"shell_pid": ticket.shell}
            for pane_id, record in listed.panes.items()
            if (ticket := Ticket.of(tickets, record["terminal_id"])).is_running
        }
    return list(_panes(client, tickets, listed, list(listed.panes), known).values())


def observe(
    client: HerdrClient, tickets: Path, pane_ids: Sequence[str], *, screens: bool
) -> dict[str, Pane]:
    """Read those of the panes that exist.

    Screens are read first, so no process is older news than its screen.
    """
    listed = listing_of(client, pane_ids)
    ids = [each for each in pane_ids if each in listed.panes]
    reads = client.ask_all([screen_request(each) for each in ids]) if screens else []
    panes = _panes(client, tickets, listed, ids, {})
    for pane_id, read in zip(ids, reads, strict=False):
        if pane_id in panes and (text := screen_text(client, read)) is not None:
            capture = Capture(text, listed.panes[pane_id].get("terminal_title"))
            panes[pane_id] = panes[pane_id]._replace(capture=capture)
    return panes


def _panes(
    client: HerdrClient,
    tickets: Path,
    listed: HerdrRecords,
    ids: Sequence[str],
    known: dict[str, JsonObject],
) -> dict[str, Pane]:
    """`known` has the process facts that need no request."""
    unknown = [each for each in ids if each not in known]
    replies = client.ask_all([process_request(each) for each in unknown])
    facts = known | {
        each: process_facts(client, reply) for each, reply in zip(unknown, replies, strict=True)
    }
    if any(reply.is_gone for reply in replies):
        listed = listing_of(client, ids)  # just closed, or restored and waiting for a client?
    with client.parsing_reply():
        return {
            each: _pane(client, listed, each, facts[each], tickets)
            for each in ids
            if each in listed.panes
        }


def process_facts(client: HerdrClient, reply: Reply) -> JsonObject:
    with client.parsing_reply():
        return {} if reply.is_gone else dict(client.result_of(reply)["process_info"])


def is_shell_in_front(facts: JsonObject) -> bool:
    return facts.get("foreground_process_group_id") in (None, facts.get("shell_pid"))


def in_front(
    facts: JsonObject, agent: str | None, runner: int | None, program: int | None
) -> dict[int, str]:
    """The names of the programs in the foreground by pid, leader first. Never our own runner."""
    leader = facts.get("foreground_process_group_id")
    listed = sorted(facts.get("foreground_processes") or (), key=lambda each: each["pid"] != leader)
    members = {each["pid"]: each["name"] for each in listed}
    if members and is_shell_in_front(facts):
        # After `exec claude` the first process is still in front, and is a shell no more.
        return members if agent in members.values() else {}
    members.pop(runner, None)
    if members:
        return members
    # herdr was not asked, or failed to read the foreground, which must not pass for an exit.
    if program:
        return {program: agent or ""}
    if agent and runner is None and facts.get("shell_pid"):
        return {facts["shell_pid"]: agent}
    return {}


def _status(client: HerdrClient, record: JsonObject) -> str | None:
    """herdr's word for an agent, unless it tells nothing."""
    status = record.get("agent_status")
    if status == "blocked":
        why = client.ask("agent.explain", target=record["pane_id"]).result.get("explain", {})
        if (why.get("matched_rule") or {}).get("id") == _ANY_QUESTION_ON_SCREEN:
            return None
    return None if status == "unknown" else status  # as it is for every agent's first 3 s


def _pane(
    client: HerdrClient, listed: HerdrRecords, pane_id: str, facts: JsonObject, tickets: Path
) -> Pane:
    record = listed.panes[pane_id]
    workspace = listed.workspaces.get(record["workspace_id"], {})
    ticket = Ticket.of(tickets, record["terminal_id"])
    if not ticket.tag and facts.get("shell_pid"):
        ticket = Ticket.running_in(tickets, facts["shell_pid"]) or ticket
    exit_status = ticket.exit_status
    program = ticket.program if exit_status is None else None
    front = in_front(facts, record.get("agent"), ticket.runner, program)
    agent = record.get("agent") if front else None  # herdr's word lags behind an exit
    return Pane(
        id=pane_id,
        workspace=record["workspace_id"],
        terminal=record["terminal_id"],
        label=workspace.get("label", ""),
        tag=ticket.tag,
        pid=facts.get("shell_pid") or NO_PROCESS,
        front=tuple(front),
        programs=tuple(front.values()),
        folder=record.get("foreground_cwd") or record.get("cwd") or "",
        alone=workspace.get("pane_count", 1) == 1,
        exit_status=exit_status,
        # Scrolled back, the visible screen is an old one, and proves nothing about the box.
        input_blocked=bool((record.get("scroll") or {}).get("offset_from_bottom")),
        agent=agent,
        agent_name=listed.agents.get(pane_id, {}).get("name"),
        agent_status=_status(client, record) if agent else None,
    )
