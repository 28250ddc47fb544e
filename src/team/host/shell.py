"""Shells, and commands as a person would type them into one."""

import os
import shlex
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # every run of git imports this module
    from team.host.multiplexer import Launch

SHELLS = frozenset({"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu"})


def find_program(name: str, path: str | None = None) -> str | None:
    """`shutil.which`, without that module's slow import."""
    for folder in os.get_exec_path(None if path is None else {"PATH": path}):
        file = os.path.abspath(os.path.join(folder, name))
        if os.path.isfile(file) and os.access(file, os.X_OK):
            return file
    return None


def command_line(launch: "Launch") -> str:
    """The launch as a person would type it."""
    return " ".join([launch.line.strip(), *map(shlex.quote, launch.arguments)])
