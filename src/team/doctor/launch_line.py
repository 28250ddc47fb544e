"""Whether a seat's launch line can run where the seat starts. It is read, and never run."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from team.agents import profiles
from team.doctor.finding import DoctorFinding, miss, note, warn
from team.launch_line import parse
from team.roster.model import Seat
from team.store.paths import tilde

_SHELLS = ("sh", "bash", "zsh")
_USES_ARGUMENTS = rb"\$\{?(?:[@*1]|argv)|(?m:^\s*(?:\.|source) )"  # a sourced file sees them too


def finding(
    seat: Seat, folder: Path, root: Path, environment: Mapping[str, str]
) -> DoctorFinding | None:
    """What is wrong with the seat's launch line. A `miss` leaves out this seat alone."""
    whole = parse(seat.launch)
    line = whole.commands[0]
    unchecked = f"{seat.name}: its launch line was not checked"
    if not any(command.first for command in whole.commands):
        return miss(f"{seat.name}: its launch line names no program", blocks=False)
    if (program := line.program) is None or any(w.startswith("PATH=") for w in line.assignments):
        return note(f"{unchecked}: the shell decides what it runs")
    if fault := _program_fault(program, folder, environment):
        return _cannot_run(seat, f"starts `{line.first}`, which {fault}", program, folder, root)
    binary = profiles.load(seat.cli).binary
    is_launcher = len(whole.commands) == 1 and program != binary
    if is_launcher and (launcher := _dropping_script(program, binary, folder, environment)):
        drops = f"its launcher {tilde(launcher)} drops the arguments that team gives it"
        return warn(f'{seat.name}: {drops}: put "$@" after the command that starts the CLI')
    if not whole.is_literal:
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


def _dropping_script(
    program: str, binary: str, folder: Path, environment: Mapping[str, str]
) -> Path | None:
    """The program's file, if it is a shell script that names `binary` and uses no argument."""
    search = environment.get("PATH", os.defpath)
    path = _seen_from(folder, program) if "/" in program else shutil.which(program, path=search)
    with suppress(OSError), open(path or "", "rb") as file:
        if re.match(rb"#!.*\b(?:ba|da|z)?sh\b", file.readline(200)):
            script = file.read()
            if binary.encode() in script and not re.search(_USES_ARGUMENTS, script):
                return Path(file.name)
    return None


def _program_fault(program: str, folder: Path, environment: Mapping[str, str]) -> str | None:
    if "/" not in program:
        path = environment.get("PATH", os.defpath)
        return None if shutil.which(program, path=path) else "is not on the PATH"
    if not _exists(folder, program, expand=False):
        return "does not exist"
    return None if shutil.which(_seen_from(folder, program)) else "is not executable"


def _cannot_run(seat: Seat, fault: str, word: str, folder: Path, root: Path) -> DoctorFinding:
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
