"""Whether a seat's launch line can run where the seat starts. It is read, and never run."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from team.doctor.finding import Finding, miss, note
from team.roster.model import Seat
from team.store.paths import tilde

_WORD = r"""(?:\$\([^)]*\)|`[^`]*`|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s;&|<>()])+|[;&|<>()]"""
_SHELLS = ("sh", "bash", "zsh")
_BUILT_INS = ("cd", "exec", "command", "export", "eval", "set", "unset", ".", "source")
_SHELL_WORDS = (*_BUILT_INS, "ulimit", "umask", "if", "for", "while", "until", "case")
_SPECIAL = frozenset("'\"\\$`*?[{;&|<>()")


class Line(NamedTuple):
    """The words are as they were written."""

    assignments: list[str]
    first: str
    rest: list[str]

    @property
    def program(self) -> str | None:
        """What the shell makes of the first word; None if only running it would tell."""
        if quoted := re.fullmatch(r"""'([^']+)'|"([^"\\$`]+)\"""", self.first):
            return quoted[1] or quoted[2]
        if not self.first or self.first in _SHELL_WORDS or _SPECIAL & set(self.first):
            return None
        return os.path.expanduser(self.first)


def split(launch: str) -> Line:
    words = list(takewhile(lambda word: not word.startswith("#"), re.findall(_WORD, launch)))
    assignments = list(takewhile(lambda word: re.match(r"[A-Za-z_]\w*=", word), words))
    first, *rest = words[len(assignments) :] or [""]
    return Line(assignments, first, rest)


def finding(seat: Seat, folder: Path, root: Path, environment: Mapping[str, str]) -> Finding | None:
    """A `miss` leaves out this seat alone."""
    line = split(seat.launch)
    unchecked = f"{seat.name}: its launch line was not checked"
    if not line.first:
        return miss(f"{seat.name}: its launch line names no program", blocks=False)
    if (program := line.program) is None or any(w.startswith("PATH=") for w in line.assignments):
        return note(f"{unchecked}: the shell decides what it runs")
    if fault := _program_fault(program, folder, environment):
        return _cannot_run(seat, f"starts `{line.first}`, which {fault}", program, folder, root)
    if any(_SPECIAL & set(word) for word in (*line.assignments, *line.rest)):
        quoting = "it quotes or substitutes text, or holds more than one command"
        return note(f"{unchecked}: {quoting}")
    if os.path.basename(program) in _SHELLS and line.rest:
        script = line.rest[0]
        if not script.startswith("-") and not _exists(folder, script) and _exists(root, script):
            return _cannot_run(seat, f"runs `{script}`, which does not exist", script, folder, root)
    for word in line.rest:
        if word.startswith(("./", "../", "~/")) and not _exists(folder, word):
            absent = f"its launch line names `{word}`, which is not there from {tilde(folder)}"
            advice = _advice(word, folder, root)
            return note(f"{seat.name}: {absent}; not checked: the command may create it{advice}")
    return None


def _program_fault(program: str, folder: Path, environment: Mapping[str, str]) -> str | None:
    if "/" not in program:
        return None if locate(program, environment) else "is not on the PATH"
    if not _exists(folder, program, expand=False):
        return "does not exist"
    return None if shutil.which(_seen_from(folder, program)) else "is not executable"


def locate(program: str, environment: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=environment.get("PATH", os.defpath))


def _cannot_run(seat: Seat, fault: str, word: str, folder: Path, root: Path) -> Finding:
    where = f"from its start folder {tilde(folder)}{_advice(word, folder, root)}"
    return miss(f"{seat.name}: its launch line {fault} {where}", blocks=False)


def _advice(word: str, folder: Path, root: Path) -> str:
    if _exists(folder, word, expand=False) or not _exists(root, word, expand=False):
        return ""
    return f"; the project root has it, so write `{shlex.quote(os.path.normpath(root / word))}`"


def _exists(folder: Path, word: str, *, expand: bool = True) -> bool:
    return os.path.exists(_seen_from(folder, os.path.expanduser(word) if expand else word))


def _seen_from(folder: Path, path: str) -> str:
    """The lobby may not be made yet, and `..` must still lead out of it."""
    return os.path.realpath(folder / path)
