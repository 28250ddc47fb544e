"""Shells, and commands as a person would type them into one."""

import os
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
    from team.launch_line import parse

    return parse(launch.line).filled(launch.arguments)


def sounds_secret(variable: str) -> bool:
    """Whether a variable's name says that its value is a secret."""
    words = (
        "TOKEN",
        "KEY",
        "SECRET",
        "PASSWORD",
        "PASSPHRASE",
        "CREDENTIAL",
        "CREDENTIALS",
        "HEADERS",
    )
    return any(word in words for word in variable.split("_"))
