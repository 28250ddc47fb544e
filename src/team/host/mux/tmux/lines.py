"""The lines of tmux's command language that open, type into and close a pane."""

import shlex
from collections.abc import Sequence

from team.host.multiplexer import Launch, Pane
from team.host.mux.tmux.client import quote, quote_format
from team.host.mux.tmux.panes import TERMINAL
from team.host.tags import Tag
from team.launch_line import parse

# The server is the session's alone, so a fixed name serves, and tmux's naming rules don't bind.
SESSION = "team"
LAST_WINDOW = f"'={SESSION}:{{end}}'"
# A session can't be empty, so a new one has a spare window until a seat's has joined it.
ADD_SPARE = f"new-session -d -s {SESSION} /bin/cat - ; set -w -t {LAST_WINDOW} @team-spare 1"
DROP_SPARE = f"if -F -t '={SESSION}:^' '#{{@team-spare}}' {{ kill-window -t '={SESSION}:^' }}"
# Unless a pane is piped, tmux drops what it has not yet read of it when its program ends. This pipe
# closes by itself once the program is well past its start.
_KEEP_LAST_WORDS = f"; pipe-pane -t {LAST_WINDOW} 'exec head -c 65536'"
_LONGEST_HOLD = 8  # seconds
_CAN_PASS_KEYS_ON = "#{?#{m:3.2*,#{version}},0,1}"  # in 3.2, a bare `send-keys` sends nothing
_KEYS = {"enter": "Enter", "esc": "Escape", "backspace": "BSpace", "alt+enter": "M-Enter"}
# tmux would send these as a plain line feed or Enter, so they go in the kitty protocol's spelling.
_SPELLED_OUT = {"ctrl+j": "\x1b[106;5u", "ctrl+enter": "\x1b[13;5u", "shift+enter": "\x1b[13;2u"}


def new_window(launch: Launch) -> str:
    """Open and tag a launch's window.

    One line, so tmux tags the window before it serves anyone else.
    """
    variables = (f"-e {quote(f'{name}={value}')}" for name, value in launch.environment.items())
    script = f"unset TMUX TMUX_PANE; {parse(launch.line).script}"
    tag = Tag.parse(launch.tag)
    return " ".join(
        [
            f"new-window -d -a -t {LAST_WINDOW}",
            f"-n {quote_format(launch.label)} -c {quote_format(launch.folder)}",
            *variables,
            *map(quote, ("/bin/sh", "-c", script, "sh", *launch.arguments)),
            f"; set -p -t {LAST_WINDOW} remain-on-exit on",
            f"; set -p -t {LAST_WINDOW} @team-tag '{launch.tag.encode().hex()}'",
            f"; set -w -t {LAST_WINDOW} @team-seat {quote(tag.seat if tag else '')}",
            _KEEP_LAST_WORDS if launch.needs_last_words else "",
        ]
    )


def paste(pane: Pane, text: str, buffer: str) -> str:
    # `paste-buffer` frames the text itself: newer versions would escape markers of ours.
    pasting = _if_listening(pane, f"paste-buffer -p -r -b {buffer} -t '{pane.id}'")
    return f"set-buffer -b {buffer} -- {quote(text)} ; {pasting}"


def press(pane: Pane, key: str) -> str:
    return _if_listening(pane, f"send-keys -t '{pane.id}' {_key_arguments(key)}")


def erase(pane: Pane, count: int) -> str:
    return _if_listening(pane, f"send-keys -N {count} -t '{pane.id}' BSpace")


def hold_keys(pane: Pane, channel: str, client: Sequence[str]) -> list[str]:
    """Keep a person's keys out of a pane.

    A person's next key waits on `channel`, and tmux queues their later keys behind it.

    Disabling the pane's input would lose those keys. In case we die, the server releases them
    later through a `client` of its own: what `run-shell -C` puts off would end with ours.
    """
    waiting = f"if -F '#{{==:#{{pane_id}},{pane.id}}}' {{ wait-for {channel} }}"
    releasing = f"echo {shlex.quote(release_keys(channel))} | {shlex.join(client)} source-file -"
    return [
        f"run-shell -b -d {_LONGEST_HOLD} {quote_format(f'{releasing} || true')}",
        f"set -g @team-hold {channel}",
        f"if -F '{_CAN_PASS_KEYS_ON}' {{ bind -n Any {{ {waiting} ; send-keys }} }}",
    ]


def release_keys(channel: str) -> str:
    is_latest = f"#{{==:#{{@team-hold}},{channel}}}"
    return f"if -F '{is_latest}' 'unbind -n Any' ; wait-for -S {channel}"


def close(pane: Pane) -> str:
    is_same_terminal = f"#{{==:{TERMINAL},{pane.terminal}}}"
    return f"if -F -t '{pane.id}' '{is_same_terminal}' {{ kill-pane -t '{pane.id}' }}"


def _if_listening(pane: Pane, command: str) -> str:
    """`command`, then the pane's id, provided it is the same live terminal and not in copy mode.

    A dialog or a draft that has come since the pane was read has moved its cursor.
    """
    found = f"{TERMINAL} #{{pane_dead}} #{{pane_in_mode}}"
    expected = f"{pane.terminal} 0 0"
    if pane.capture and pane.capture.cursor:
        column, row = pane.capture.cursor
        found += " #{cursor_x} #{cursor_y}"
        expected += f" {column} {row}"
    condition = f"#{{==:{found},{expected}}}"
    report = f"display -p -t '{pane.id}' '#{{pane_id}}'"
    return f"if -F -t '{pane.id}' '{condition}' {{ {command} ; {report} }}"


def _key_arguments(key: str) -> str:
    key = _SPELLED_OUT.get(key, key)
    if key.startswith("ctrl+"):
        return f"C-{key.removeprefix('ctrl+')}"
    return _KEYS.get(key) or f"-H {key.encode().hex(' ')}"
