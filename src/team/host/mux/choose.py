"""Which multiplexer serves a session."""

import os
from importlib import import_module

from team.host.mux.protocol import Multiplexer, Unreachable
from team.host.shell import find_program
from team.store.paths import Place
from team.store.state import SessionRecord

_BACKENDS = {"tmux": ("team.host.mux.tmux", "Tmux"), "herdr": ("team.host.mux.herdr", "Herdr")}


def connect(name: str, place: Place, session: str) -> Multiplexer:
    module, class_name = _BACKENDS[name]
    backend: Multiplexer = getattr(import_module(module), class_name)(place, session)
    return backend


def default_name() -> str:
    return "herdr" if find_program("herdr") else "tmux"


def choose(place: Place, session: str, declared: str | None, record: SessionRecord) -> Multiplexer:
    """A live session stays where it runs, whatever is declared or installed since."""
    preferred = declared or default_name()
    recorded = record.get("multiplexer")
    if not recorded and record.get("seats"):
        recorded = "herdr"  # the original ran only herdr, and so never wrote which one it used
    # With no record, as after `git clean`, a tmux server of ours is still known by its socket.
    previous = recorded if recorded in _BACKENDS else "tmux"
    if previous != preferred and _is_live(mux := connect(previous, place, session)):
        return mux
    return connect(preferred, place, session)


def _is_live(mux: Multiplexer) -> bool:
    try:
        return mux.presence() == "running"
    except Unreachable:
        if mux.version() is None and not os.path.exists(mux.socket):  # uninstalled since
            return False
        raise
