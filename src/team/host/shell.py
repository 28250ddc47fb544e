"""How a seat's launch line becomes a process, the same on every multiplexer."""

import os
import re
import shlex

from team.host.mux.protocol import Launch

SHELLS = frozenset({"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu"})

# Atomic groups, because Python before 3.11.5, as in Debian 12, matches possessive ones wrongly.
_PIECE = r"""(?:[^ \t\n'"\\;&|<>()`]|\\[\s\S]|'[^']*'|"(?>(?:[^"\\]|\\[\s\S])*)")"""
_WORD = rf"(?!#)(?>{_PIECE}+)"
_ASSIGNMENTS = rf"(?>(?:[A-Za-z_][A-Za-z0-9_]*=(?>{_PIECE}*)[ \t]+)*)"
_SIMPLE_COMMAND = rf"({_ASSIGNMENTS})((?!exec\s|command\s){_WORD}(?>(?:[ \t]+{_WORD})*))"
_FILLER = r"(?>(?:[ \t\n;]|#.*)*)"
_COMMANDS = rf"(?>[ \t\n]*)((?>(?:{_FILLER}(?:{_WORD}|[)`]#?|[&|<>(]))*)){_FILLER}"


def find_program(name: str) -> str | None:
    """`shutil.which`, without that module's slow import."""
    for folder in os.get_exec_path():
        path = os.path.abspath(os.path.join(folder, name))
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def script(line: str) -> str:
    """`line` for `sh -c`, followed by the script's own arguments.

    A simple command replaces the shell, so that no shell is left to take a keystroke.
    """
    if commands := re.fullmatch(_COMMANDS, line):
        line = commands[1]  # a last comment would swallow the arguments, and a `;` would run them
    if simple := re.fullmatch(_SIMPLE_COMMAND, line):
        line = f"{simple[1]}exec {simple[2]}"
    return f'{line} "$@"'


def command_line(launch: Launch) -> str:
    """The launch as a person would type it."""
    return " ".join([launch.line.strip(), *map(shlex.quote, launch.arguments)])
