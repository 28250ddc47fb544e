"""How a seat's launch line becomes a process, the same on every multiplexer."""

import os
import re
import shlex

from team.mux.protocol import Launch

SHELLS = frozenset({"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu"})

_WORD = r"""(?:[^\s'"\\;&|<>()`#]|(?<=\S)\#|\\.|'[^']*'|"(?:[^"\\]|\\.)*")"""
_ASSIGNS = r"[A-Za-z_]\w*="
_PROGRAM = rf"(?!{_ASSIGNS}|exec\s|command\s){_WORD}+"
# No possessive groups: Python before 3.11.5, as in Debian 12, matches them wrongly.
_SIMPLE_COMMAND = rf"((?:{_ASSIGNS}{_WORD}*\s+)*)({_PROGRAM}(?:\s+{_WORD}+)*)(?:\s+#.*)?"


def find_program(name: str) -> str | None:
    """`shutil.which`, without that module's slow import."""
    candidates = (os.path.abspath(os.path.join(folder, name)) for folder in os.get_exec_path())
    return next((p for p in candidates if os.path.isfile(p) and os.access(p, os.X_OK)), None)


def script(line: str) -> str:
    """`line` for `sh -c`, followed by the script's own arguments.

    A simple command replaces the shell, so that no shell is left to take a keystroke.
    """
    line = line.strip()
    if "\n" not in line and (simple := re.fullmatch(_SIMPLE_COMMAND, line)):
        line = f"{simple[1]}exec {simple[2]}"
    return f'{line} "$@"'


def command_line(launch: Launch) -> str:
    """The launch as a person would type it."""
    return " ".join([launch.line.strip(), *map(shlex.quote, launch.arguments)])
