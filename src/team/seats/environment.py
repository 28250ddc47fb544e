"""Which of the owner's variables reach a seat. No key or token does, unless the file names it."""

import os
import sys
from collections.abc import Mapping

from team.roster.model import Seat, Team
from team.store.paths import Place

_BASICS = ("HOME", "USER", "LOGNAME", "PATH", "SHELL", "TMPDIR", "SSH_AUTH_SOCK", "COLORTERM")
_LOCALE = ("LANG", "LANGUAGE", "TZ")  # and every `LC_*`
_PROXY = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
)
_DESKTOP = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS")  # and `XDG_*`
_CLI_FOLDERS = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG_DIR")
_COMMON = frozenset(
    (*_BASICS, *_LOCALE, *_PROXY, *map(str.lower, _PROXY), *_CERTIFICATES, *_DESKTOP, *_CLI_FOLDERS)
)


def common(values: Mapping[str, str]) -> dict[str, str]:
    """The part of `values` that every seat gets."""
    return {
        name: value
        for name, value in values.items()
        if name in _COMMON or name.startswith(("LC_", "XDG_"))
    }


def owner_values(team: Team) -> dict[str, str]:
    """Every value in this process's environment that some seat may get."""
    asked = {name for seat in team.seats.values() for name in seat.env}
    values = common(os.environ) | {name: os.environ[name] for name in asked & os.environ.keys()}
    # Last, so that `team` and `team-practice` are found even if this install is not on the PATH.
    folders = dict.fromkeys([*os.get_exec_path(), os.path.dirname(sys.executable)])
    return values | {"PATH": os.pathsep.join(folders)}


def without_accounts(values: Mapping[str, str]) -> dict[str, str]:
    """What one seat's environment can lend another: nothing that picks or opens an account."""
    return {name: value for name, value in common(values).items() if name not in _CLI_FOLDERS}


def for_seat(seat: Seat, values: Mapping[str, str]) -> dict[str, str]:
    asked = {name: values[name] for name in seat.env if name in values}
    return common(values) | asked | {"AGENT_UNATTENDED": "1"}


def whereabouts(place: Place, session: str) -> dict[str, str]:
    """Tell a program outside the project where its team is. They grant nothing."""
    return {"TEAM_ROOT": str(place.root), "TEAM_FILE": str(place.file), "TEAM_SESSION": session}
