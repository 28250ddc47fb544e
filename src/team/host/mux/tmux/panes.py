"""Asking tmux about panes, and reading its answers."""

import os
import signal
from collections.abc import Iterator

from team.host.multiplexer import Pane
from team.host.shell import SHELLS
from team.screens.screen import Capture

TERMINAL = "#{pid}.#{start_time}.#{pane_pid}"
STATUS_NOT_KNOWN = -1
_FIELDS = (
    "#{pane_id}",
    "#{window_id}",
    TERMINAL,
    "#{window_name}",
    "#{@team-tag}",
    "#{pane_current_command}",
    "#{pane_current_path}",
    "#{window_panes} #{pane_in_mode} #{pane_dead} #{cursor_x} #{cursor_y}"
    " #{&&:#{session_attached},#{&&:#{window_active},#{pane_active}}}",
    "#{pane_dead_status}/#{pane_dead_signal}",
    "#{pane_title}",
)


class PaneFormat:
    """One question's format. Its separators are random, so no screen or title can forge them."""

    def __init__(self) -> None:
        self._between = f"<{os.urandom(5).hex()}>"
        self._end = f"<{os.urandom(5).hex()}>"
        self.text = f"'{self._between}{self._between.join(_FIELDS)}{self._end}'"
        self.id_alone = f"'{self._between}{_FIELDS[0]}{self._end}'"

    def parse(self, output: str) -> Iterator[Pane]:
        """The panes in `output`. A screen comes just before its pane's fields, or its id alone."""
        screens = {}
        for record in output.split(self._end + "\n")[:-1]:
            screen, pane, *fields = record.split(self._between)
            if screen:
                screens[pane] = screen
            if not fields:
                continue
            window, terminal, label, tag, program, folder, numbers, status, title = fields
            panes, in_mode, dead, column, row, is_viewed = map(int, numbers.split())
            pid = int(terminal.rpartition(".")[2])
            is_bare_shell = not dead and not tag and program in SHELLS and _is_childless(pid)
            vacant = dead or is_bare_shell
            yield Pane(
                id=pane,
                workspace=window,
                terminal=terminal,
                label=label,
                tag=_decoded(tag),
                pid=pid,
                front=() if vacant else (pid,),
                programs=() if vacant else (program,),
                folder=folder,
                alone=panes == 1,
                exit_status=_exit_status(status) if dead else None,
                input_blocked=bool(in_mode),
                is_viewed=bool(is_viewed),
                capture=Capture(screens[pane], title, (column, row)) if pane in screens else None,
            )


def _exit_status(fields: str) -> int:
    """As a shell counts it. Before 3.3 tmux names no signal, and on macOS it spells one out."""
    status, _, name = fields.partition("/")
    if not name:
        return int(status or STATUS_NOT_KNOWN)
    number = int(name) if name.isdecimal() else getattr(signal, f"SIG{name.upper()}", None)
    return 128 + number if number else STATUS_NOT_KNOWN


def _decoded(tag: str) -> str:
    """A person can set a pane's options by hand, and one bad tag must not hide every seat."""
    try:
        return bytes.fromhex(tag).decode()
    except ValueError:
        return tag


def _is_childless(pid: int) -> bool:
    """tmux also names the shell while it runs a script, or holds a suspended editor."""
    from team.host import processes

    return processes.is_childless(pid)
