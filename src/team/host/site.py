"""What a far seat starts with: the variables of a login there, and a `team` to run."""

import json
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from team.host import programs
from team.host.protocol import Site
from team.host.shell import sounds_secret
from team.store.files import write_atomic
from team.store.paths import data_folder

_LOGIN_SECONDS = 10
_MOST_BYTES = 1_000_000
_MARK = "team-variables:"  # a profile may print what it likes before it
_PRINT = f"import json, os; print({_MARK!r} + json.dumps(dict(os.environ)))"


def prepare(named: Sequence[str], socket: Path) -> Site:
    """A secret's value stays on this machine, unless it is `named`."""
    tools = data_folder() / "bin" / socket.stem
    _write_program(tools / "team", "team.cli.relay", str(socket))
    _write_program(tools / "team-practice", "team.practice")
    found = {**os.environ, **_login_variables()}
    # Ours first: a `team` that is installed here knows nothing of the owner's team.
    folders = dict.fromkeys([str(tools), *os.get_exec_path(found), *os.get_exec_path()])
    found |= {"HOME": str(Path.home()), "PATH": os.pathsep.join(folders)}
    if not found.keys() & {"LANG", "LC_ALL", "LC_CTYPE"}:  # a CLI would draw its box in ASCII
        found["LANG"] = "C.UTF-8"
    told = {name: text for name, text in found.items() if name in named or not sounds_secret(name)}
    names = [name for name, text in found.items() if text and name.isidentifier()]
    return Site(str(Path.home()), told, names, str(tools / "team"))


def _login_variables() -> dict[str, str]:
    """A command that comes over SSH has read no profile, so its PATH lacks the user's own CLIs."""
    line = shlex.join([sys.executable, "-I", "-S", "-c", _PRINT])
    command = [os.environ.get("SHELL") or "/bin/sh", "-l", "-c", line]
    done = programs.run(command, seconds=_LOGIN_SECONDS, folder=Path.home(), keep=_MOST_BYTES)
    printed = done.output.decode(errors="replace").rpartition(_MARK)[2].partition("\n")[0]
    try:
        return dict(json.loads(printed))
    except (ValueError, TypeError):  # a profile that hangs, or starts another shell
        return {}


def _write_program(path: Path, module: str, *words: str) -> None:
    command = shlex.join([sys.executable, "-X", "utf8", "-P", "-m", module, *words])
    write_atomic(path, f'#!/bin/sh\nexec {command} "$@"\n', 0o700)
