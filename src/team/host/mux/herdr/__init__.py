"""herdr: a workspace for each seat, over the socket, with only the calls that 0.7.1 has."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from team import scheduler
from team.host.multiplexer import Failure, Launch, Pane, Presence
from team.host.mux.herdr import keeper, sessions
from team.host.mux.herdr.client import LINE_LIMIT, ApiCall, HerdrClient, NotRunning
from team.host.mux.herdr.events import HerdrEvents
from team.host.mux.herdr.panes import (
    HerdrRecords,
    listing_of,
    observe,
    screen_request,
    screen_text,
    survey,
)
from team.host.mux.herdr.tickets import Ticket, discard
from team.store.files import make_private
from team.store.paths import Place, run_folder, short_hash

_NAME_LIMIT = 32


class _NewPane(NamedTuple):
    id: str
    ticket: Ticket


class Herdr:
    """One herdr session, as a `Multiplexer`."""

    name = "herdr"
    oldest = "0.7.1"
    newest = "0.8.2"

    def __init__(self, place: Place, session: str) -> None:
        self.session = session
        self.socket = sessions.socket_path(session)
        self.client = HerdrClient(self.socket, session)
        self._tickets = run_folder() / f"herdr-{place.id_of(session)}"
        self._keeper = self._tickets / "keeper"
        herdr = "herdr" if session == sessions.DEFAULT else f"herdr --session {session}"
        self.commands: Mapping[str, str] = {
            "start": f"{herdr} server",
            "open": f"{herdr} workspace create --cwd {{folder}} --label {{label}} --no-focus",
            "run": f"{herdr} pane run {{pane}} {{command}}",
            "name": f"{herdr} agent rename {{pane}} {{name}}",
            "type": f"{herdr} pane run {{pane}} {{text}}",
            "close": f"{herdr} workspace close {{workspace}}",
            "stop": f"herdr session stop {session}",
            "clear": f"herdr session delete {session}",
            "exited": "is back at its shell",
        }

    def version(self) -> str | None:
        return sessions.version()

    def presence(self) -> Presence:
        return sessions.presence(self.client)

    def start(self, environment: Mapping[str, str]) -> None:
        if self.presence() != "running":  # a second server can make the first drop the session
            discard(self._tickets)
            sessions.start(self.client, environment)

    def stop(self) -> bool:
        sessions.stop(self.client)
        keeper.release(self._keeper)
        discard(self._tickets)
        return sessions.clear(self.client)

    def hold(self, values: Mapping[str, str]) -> None:
        make_private(self._tickets)
        with self.client.lifeline() as lifeline:
            keeper.hold(self._keeper, values, lifeline)

    def held(self) -> dict[str, str]:
        return keeper.held(self._keeper)

    def panes(self, read: Sequence[str] = ()) -> list[Pane] | None:
        try:
            listed = survey(self.client, self._tickets)
        except NotRunning:
            return self.panes(read) if self.presence() == "running" else None
        wanted = set(read)
        seen = self._observe([pane.id for pane in listed if pane.id in wanted], screens=True)
        return [seen.get(p.id, p) for p in listed if p.id in seen or p.id not in wanted]

    def look(self, pane_ids: Sequence[str]) -> list[Pane | None]:
        seen = self._observe(pane_ids, screens=True)
        return [seen.get(pane_id) for pane_id in pane_ids]

    def _observe(self, pane_ids: Sequence[str], *, screens: bool) -> dict[str, Pane]:
        """Those of the panes that exist, which is none if the session is not running."""
        if not pane_ids:
            return {}
        try:
            return observe(self.client, self._tickets, pane_ids, screens=screens)
        except NotRunning:
            return {}

    def open(self, launches: Sequence[Launch]) -> list[Pane | Failure]:
        from team.host.mux.herdr.launching import PendingLaunch

        created = [self._create(launch) for launch in launches]
        starts = {
            new.id: PendingLaunch(self.client, new.id, new.ticket, launch).finish()
            for new, launch in zip(created, launches, strict=True)
            if not isinstance(new, Failure)
        }
        failures = dict(zip(starts, scheduler.run(starts.values()), strict=True))
        panes = self._observe(list(starts), screens=False)
        self.close([pane for pane in panes.values() if failures[pane.id]])

        def outcome(new: _NewPane | Failure) -> Pane | Failure:
            if isinstance(new, Failure):
                return new
            return failures[new.id] or panes.get(new.id) or Failure("its pane closed at once")

        return [outcome(new) for new in created]

    def _create(self, launch: Launch) -> _NewPane | Failure:
        """A new workspace's pane, already tagged."""
        if not os.path.isdir(launch.folder):  # herdr would start in the home, and report success
            return Failure(f"{launch.folder} is not a folder")
        reply = self.client.ask("workspace.create", cwd=launch.folder, label=launch.label)
        if reply.code:
            return Failure(f"herdr made no workspace: {reply.message}")
        with self.client.parsing_reply():
            pane = reply.result["root_pane"]
            new = _NewPane(pane["pane_id"], Ticket.of(self._tickets, pane["terminal_id"]))
        new.ticket.issue(launch.tag)
        return new

    def agent_name(self, seat: str) -> str | None:
        """The seat's own name if herdr takes it; else what it takes of it, and a hash."""
        stem = re.sub(r"[^a-z0-9_-]", "-", seat.lower())
        if not stem[:1].isalpha():
            stem = f"seat-{stem}"
        if stem == seat and len(seat) <= _NAME_LIMIT:
            return seat
        suffix = f"-{short_hash(seat)[:6]}"
        return stem[: _NAME_LIMIT - len(suffix)] + suffix

    def name_agents(self, names: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        return self._act([(pane, _rename(pane, name)) for pane, name in names])

    def paste(self, texts: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        return self._act([(pane, _paste(pane, text)) for pane, text in texts], typing=True)

    def press(self, keys: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        return self._act([(pane, _press(pane, key)) for pane, key in keys], typing=True)

    def erase(self, counts: Sequence[tuple[Pane, int]]) -> list[Failure | None]:
        erasures = [(pane, _press(pane, "backspace", count)) for pane, count in counts]
        return self._act(erasures, typing=True)

    @contextmanager
    def holding_keys(self, pane: Pane) -> Iterator[None]:
        """Do nothing: herdr has no way to keep a person's keys back."""
        yield

    def _act(
        self, actions: Sequence[tuple[Pane, ApiCall]], *, typing: bool = False
    ) -> list[Failure | None]:
        """Send each request, unless its pane is another terminal now or only a shell would read."""
        now = self._observe([pane.id for pane, _ in actions], screens=False)
        outcomes: list[Failure | None] = []
        for pane, request in actions:
            current = now.get(pane.id)
            if current is None or current.terminal != pane.terminal:
                outcomes.append(Failure("its pane is gone"))
            elif typing and not current.front:
                outcomes.append(Failure("its pane is back at its shell"))
            elif len(request.encode()) > LINE_LIMIT:
                outcomes.append(Failure("herdr takes at most 1 MiB at once"))
            elif typing and (current.input_blocked or self._has_changed(pane)):
                outcomes.append(Failure("its pane has just changed or is scrolled back"))
            else:
                (reply,) = self.client.ask_all([request])
                outcomes.append(reply.failure)
        return outcomes

    def _has_changed(self, pane: Pane) -> bool:
        """herdr has no conditional way to type, so the request before a key reads the screen."""
        if pane.capture is None:
            return False
        (reply,) = self.client.ask_all([screen_request(pane.id)])
        text = screen_text(self.client, reply)
        return text is None or _wording(text) != _wording(pane.capture.text)

    def close(self, panes: Sequence[Pane]) -> list[Failure | None]:
        if not panes:
            return []
        pane_ids = [pane.id for pane in panes]
        try:
            before = listing_of(self.client, pane_ids)
            causes = [self._close(pane, before) if before.holds(pane) else "" for pane in panes]
            after = listing_of(self.client, pane_ids)
        except NotRunning:
            return [None] * len(panes)
        for pane in panes:
            if not after.holds(pane):
                discard(Ticket.of(self._tickets, pane.terminal).folder)
        return [
            Failure(cause or "herdr kept the pane") if after.holds(pane) else None
            for pane, cause in zip(panes, causes, strict=True)
        ]

    def _close(self, pane: Pane, listed: HerdrRecords) -> str:
        """Why not, if the pane was not closed."""
        workspace_id = listed.panes[pane.id]["workspace_id"]
        if listed.workspaces.get(workspace_id, {}).get("pane_count", 1) > 1:
            return self.client.ask("pane.close", pane_id=pane.id).message
        if dependents := listed.opened_from(workspace_id):
            return f"herdr would also close the worktrees opened from it ({', '.join(dependents)})"
        return self.client.ask("workspace.close", workspace_id=workspace_id).message

    def focus(self, pane: Pane) -> None:
        self.client.ask("workspace.focus", workspace_id=pane.workspace)

    @contextmanager
    def shown(self, pane: Pane) -> Iterator[Callable[[], bool]]:
        self.focus(pane)
        yield lambda: True

    def attach(self) -> int:
        return sessions.attach(self.client)

    def events(self) -> HerdrEvents:
        return HerdrEvents(self.client)

    def mark(self, words: Sequence[tuple[Pane, str]]) -> None:
        """Do nothing: herdr's sidebar has its own word for each agent, and no room for ours."""


def _wording(screen: str) -> str:
    """What a dialog or a draft would change, and an idle CLI's shimmer or spinner does not."""
    return re.sub(r"\x1b\[[\d;:]*m|[^\w!-~]", "", screen)


def _rename(pane: Pane, name: str) -> ApiCall:
    return ApiCall("agent.rename", {"target": pane.id, "name": name})


def _paste(pane: Pane, text: str) -> ApiCall:
    return ApiCall("pane.send_input", {"pane_id": pane.id, "text": text})


def _press(pane: Pane, key: str, times: int = 1) -> ApiCall:
    keys = ["space" if key == " " else key] * times
    return ApiCall("pane.send_keys", {"pane_id": pane.id, "keys": keys})
