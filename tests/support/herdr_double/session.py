"""One session's state, and a method for each request that the double serves."""

import json
import os
import re
from contextlib import suppress

from tests.support.herdr_double.panes import Pane
from tests.support.herdr_double.styling import redraw
from tests.support.herdr_double.terminals import Gone, Terminals, foreground

_DIGITS = "123456789ABCDEFGHJKMNPQRSTVWXYZ0"
_KEYS = {"enter": "\r", "esc": "\x1b", "tab": "\t", "backspace": "\x7f", "space": " ", "plus": "+"}
_KEYS |= {"up": "\x1b[A", "down": "\x1b[B", "f1": "\x1bOP", "c-c": "\x03"}
_KEYS |= {f"ctrl+{chr(96 + number)}": chr(number) for number in range(1, 27)}
_SOURCES = {"visible": (), "detection": (), "recent": ("-S", "-")}
_SOURCES["recent_unwrapped"] = ("-S", "-", "-J")
_NAME_RULE = (
    "agent name must start with a lowercase letter and contain only lowercase letters, digits, "
    "'-' or '_' (1-32 characters)"
)
OK = {"type": "ok"}


class Refusal(Exception):
    """An error's code and message."""


class Session:
    def __init__(self, version, name, folder, scratch):
        self.version, self.name, self.folder = version, name, folder
        self.terminals = Terminals(scratch, version.size)
        self.events = []
        self.panes = []
        with suppress(FileNotFoundError):
            for saved in json.loads((folder / "session.json").read_text()):
                self._restore(Pane(*saved))
        # Counting goes on from the highest surviving id, so the ids of closed workspaces return.
        self.created = max((_number(pane.workspace) for pane in self.panes), default=0)
        self.focused = next(iter(self.panes), None)

    # Requests: `pane.read` is `pane_read`.

    def workspace_create(self, cwd=None, label=None, env=None, focus=False):
        if bad := next((key for key in env or {} if "=" in key), None):
            raise Refusal("invalid_env", f"env key {bad} must not contain '='")
        self.created += 1
        cwd = os.path.realpath(cwd if cwd and os.path.isdir(cwd) else os.path.expanduser("~"))
        pane = Pane(_workspace_id(self.created), label or os.path.basename(cwd), cwd)
        self.panes.append(pane)
        self._spawn(pane, env or {})
        if focus or self.focused is None:
            self.focused = pane
        workspace, info = self._workspace_info(pane), self._pane_info(pane)
        self._emit("workspace_created", workspace=workspace)
        self._emit("pane_created", pane=info)
        tab = {key: workspace[key] for key in ("workspace_id", "focused", "agent_status")}
        tab |= {"tab_id": info["tab_id"], "number": 1, "label": "1", "pane_count": 1}
        return {"type": "workspace_created", "workspace": workspace, "tab": tab, "root_pane": info}

    def workspace_list(self):
        return {"type": "workspace_list", "workspaces": [*map(self._workspace_info, self.panes)]}

    def workspace_get(self, workspace_id):
        workspace = self._workspace_info(self._workspace(workspace_id))
        return {"type": "workspace_info", "workspace": workspace}

    def workspace_rename(self, workspace_id, label):
        self._workspace(workspace_id).workspace_label = label
        return self.workspace_get(workspace_id)

    def workspace_focus(self, workspace_id):
        self.focused = self._workspace(workspace_id)
        return self.workspace_get(workspace_id)

    def workspace_close(self, workspace_id):
        pane = self._workspace(workspace_id)
        workspace = self._workspace_info(pane)
        self._emit("workspace_closed", workspace_id=pane.workspace, workspace=workspace)
        self._drop(pane)
        return OK

    def pane_close(self, pane_id):
        return self.workspace_close(self._pane(pane_id).workspace)

    def pane_list(self, workspace_id=None):
        panes = [self._workspace(workspace_id)] if workspace_id else self.panes
        return {"type": "pane_list", "panes": [*map(self._pane_info, panes)]}

    def pane_get(self, pane_id):
        return {"type": "pane_info", "pane": self._pane_info(self._pane(pane_id))}

    def pane_rename(self, pane_id, label=None):
        self._pane(pane_id).label = label
        return self.pane_get(pane_id)

    def pane_process_info(self, pane_id=None):
        pane = next((pane for pane in self.panes if pane.id == pane_id), None)
        pane = pane if pane_id else self.focused
        if pane is None or pane.shell is None:
            raise Refusal("pane_not_found", "pane not found")
        group, members = foreground(pane.shell)
        info = {"pane_id": pane.id, "shell_pid": pane.shell, "foreground_process_group_id": group}
        info["foreground_processes"] = members
        return {"type": "pane_process_info", "process_info": info}

    def pane_read(self, pane_id, source, format="text", lines=None):
        if source not in _SOURCES:
            raise Refusal("invalid_request", f"invalid request: unknown variant `{source}`")
        pane, terminal = self._pane(pane_id), self._terminal(pane_id)
        rows = self.terminals.rows(terminal, *_SOURCES[source], *["-e"] * (format == "ansi"))
        if source.startswith("recent"):
            limit = min(lines or 80, 1000)
            if format == "text" and not self.version.old:
                self._scroll_for_history(pane)
        else:
            limit = len(rows) if self.version.old else lines or len(rows)
            rows = "\n".join(rows).rstrip().split("\n")
        text = "\n".join(row.rstrip() for row in rows[-limit:]).rstrip()
        text += "\n" * bool(text and source != "recent_unwrapped")
        read = self._address(pane) | {"source": source, "format": format, "revision": 0}
        read["text"] = redraw(rows[-limit:]) if format == "ansi" else text
        read["truncated"] = len(rows) > limit and not self.version.old
        return {"type": "pane_read", "read": read}

    def pane_send_text(self, pane_id, text):
        self.terminals.write(self._terminal(pane_id), text)
        return OK

    def pane_send_keys(self, pane_id, keys):
        return self.pane_send_input(pane_id, keys=keys)

    def pane_send_input(self, pane_id, text="", keys=()):
        terminal, pressed = self._terminal(pane_id), "".join(map(self._encode, keys))
        self.terminals.paste(terminal, text)
        self.terminals.write(terminal, pressed)
        return OK

    def server_live_handoff(self):
        """The panes keep their ids and their processes, and each terminal gets a new id."""
        for pane in self.panes:
            pane.terminal_id += "h"
        return OK

    def pane_report_agent_session(self, pane_id, source, agent, agent_session_id):
        resume = {"source": source, "agent": agent, "kind": "id", "value": agent_session_id}
        self._pane(pane_id).resume = resume
        return OK

    def agent_list(self):
        agents = [self._agent_info(pane) for pane in self.panes if pane.agent or pane.name]
        return {"type": "agent_list", "agents": agents}

    def agent_get(self, target):
        return {"type": "agent_info", "agent": self._agent_info(self._agent(target))}

    def agent_explain(self, target):
        rule = self._agent(target).rule
        return {"type": "agent_explain", "explain": {"matched_rule": rule and {"id": rule}}}

    def agent_rename(self, target, name=None):
        pane = self._agent(target, any_pane=self.version.old)
        if name and not self.version.old and not re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", name):
            raise Refusal("invalid_agent_name", _NAME_RULE)
        if name and any(other.name == name for other in self.panes if other is not pane):
            raise Refusal("agent_name_taken", f"agent name {name} is already used")
        pane.name = name
        if self.version.old:
            pane.label = name
        return {"type": "agent_info", "agent": self._agent_info(pane)}

    # What the server does unasked.

    def tick(self):
        titles = self.terminals.titles()
        for pane in [pane for pane in self.panes if pane.shell]:
            ids = {"pane_id": pane.id, "workspace_id": pane.workspace}
            if pane.terminal not in titles:
                self._drop(pane)
                self._emit("pane_exited", **ids)
                continue
            agent, status, pane.title = pane.agent, pane.status, titles[pane.terminal]
            with suppress(Gone):
                pane.observe(self.terminals, self.version, pane is self.focused)
            ids |= {"agent": pane.agent} if pane.agent else {}
            if pane.agent != agent:
                self._emit("pane_agent_detected", **ids)
            if pane.status != status:
                data = ids | {"agent_status": pane.status}
                self.events.append({"event": "pane.agent_status_changed", "data": data})
        self.save()

    def save(self):
        draft = self.folder / "session.json.tmp"
        draft.write_text(json.dumps([pane.saved(self.version) for pane in self.panes]))
        draft.replace(self.folder / "session.json")

    def shut_down(self):
        self.save()
        for pane in self.panes[:]:
            self._drop(pane)

    def _restore(self, pane):
        """A fresh shell under the old ids. An agent is resumed without the flags it had."""
        self.panes.append(pane)
        if pane.resume and self.version.old:
            pane.agent, pane.status = pane.resume["agent"], "idle"
            return
        self._spawn(pane, {})
        if pane.resume:
            self.terminals.write(pane.terminal, "{agent} --resume {value}\r".format(**pane.resume))

    def _spawn(self, pane, env):
        own = {"HERDR_ENV": "1", "HERDR_SOCKET_PATH": str(self.folder / "herdr.sock")}
        own |= {f"HERDR_{key.upper()}": value for key, value in self._address(pane).items()}
        if self.name != "default":
            own["HERDR_SESSION"] = self.name
        if not self.version.old:
            own["HERDR_BIN_PATH"] = os.environ["HERDR_BIN_PATH"]
        variables = {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | env | own
        pane.terminal, pane.shell = self.terminals.open(pane.cwd, variables)

    def _drop(self, pane):
        self.panes.remove(pane)
        if self.focused is pane:
            self.focused = next(iter(self.panes), None)
        if pane.shell:
            with suppress(Gone):
                self.terminals.close(pane.terminal)
            pane.hang_up()

    def _scroll_for_history(self, pane):
        """The read that writes: an idle full-screen agent is sent wheel events."""
        if pane.status in ("idle", "done") and self.terminals.takes_mouse(pane.terminal):
            wheel = "".join(f"\x1b[<{button};47;20M" * 3 for button in (65, 64, 65))
            self.terminals.write(pane.terminal, wheel)

    def _encode(self, key):
        keys = _KEYS | {"shift+tab": "\t" if self.version.old else "\x1b[Z"}
        if len(key) == 1 and key != " ":
            return key
        if key.lower() not in keys:
            raise Refusal("invalid_key", f"unsupported key {key}")
        return keys[key.lower()]

    def _emit(self, event, **data):
        self.events.append({"event": event, "data": {"type": event, **data}})

    # Finding things, and describing them.

    def _workspace(self, workspace_id):
        for position, pane in enumerate(self.panes, 1):
            if workspace_id in (pane.workspace, str(position)):
                return pane
        raise Refusal("workspace_not_found", f"workspace {workspace_id} not found")

    def _pane(self, pane_id):
        for position, pane in enumerate(self.panes, 1):
            if pane_id in (pane.id, f"{position}-1"):
                return pane
        raise Refusal("pane_not_found", f"pane {pane_id} not found")

    def _terminal(self, pane_id):
        if (terminal := self._pane(pane_id).terminal) is None:
            raise Gone
        return terminal

    def _agent(self, target, any_pane=False):
        for pane in self.panes:
            if target in (pane.id, pane.name) and (pane.agent or pane.name or any_pane):
                return pane
        raise Refusal("agent_not_found", f"agent target {target} not found")

    def _address(self, pane):
        workspace = pane.workspace
        return {"pane_id": pane.id, "workspace_id": workspace, "tab_id": f"{workspace}:t1"}

    def _workspace_info(self, pane):
        return {
            "workspace_id": pane.workspace,
            "number": self.panes.index(pane) + 1,
            "label": pane.workspace_label,
            "focused": pane is self.focused,
            "pane_count": 1,
            "tab_count": 1,
            "active_tab_id": f"{pane.workspace}:t1",
            "agent_status": pane.status,
        }

    def _terminal_info(self, pane, **more):
        title = None if self.version.old else pane.title or None
        info = self._address(pane) | {
            "terminal_id": pane.terminal_id,
            "focused": pane is self.focused,
            "cwd": pane.cwd,
            "foreground_cwd": pane.shell and pane.cwd,
            "agent": pane.agent,
            "agent_status": pane.status,
            "agent_session": pane.resume,
            "terminal_title": title,
            "terminal_title_stripped": title and re.sub(r"^\W ", "", title),
            "revision": 0,
        }
        return {key: value for key, value in (info | more).items() if value is not None}

    def _pane_info(self, pane):
        scroll = {"offset_from_bottom": 0, "max_offset_from_bottom": 0}
        scroll["viewport_rows"] = self.version.size[1]
        scroll = None if self.version.old else scroll
        return self._terminal_info(pane, label=pane.label, scroll=scroll)

    def _agent_info(self, pane):
        sequence = None if self.version.old else len(self.events)
        return self._terminal_info(pane, name=pane.name, state_change_seq=sequence)


def _workspace_id(number):
    """`w1` to `w9`, then `wA`: the counter is not decimal."""
    digits = ""
    while number:
        number, digit = divmod(number - 1, len(_DIGITS))
        digits = _DIGITS[digit] + digits
    return f"w{digits}"


def _number(workspace_id):
    places = enumerate(reversed(workspace_id[1:]))
    return sum((_DIGITS.index(digit) + 1) * len(_DIGITS) ** place for place, digit in places)
