"""Whether a launch line can run where its seat starts. It is read, and never run."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from team.host.protocol import LineCheck, LineFault
from team.launch_line import parse
from team.store.paths import tilde

_SHELLS = ("sh", "bash", "zsh")
_USES_ARGUMENTS = rb"\$\{?(?:[@*1]|argv)|(?m:^\s*(?:\.|source) )"  # a sourced file sees them too


def fault_of(check: LineCheck) -> LineFault | None:
    whole, binary = parse(check.line), check.binary
    line, folder = whole.commands[0], Path(check.folder or Path.home())
    root = Path(check.root or folder)
    if not any(command.first for command in whole.commands):
        return LineFault("miss", "its launch line names no program")
    if (program := line.program) is None or any(w.startswith("PATH=") for w in line.assignments):
        return _unchecked("the shell decides what it runs")
    if check.folder is None and "/" in program and not os.path.isabs(program):
        return _unchecked("its program is in a folder that the launch makes")
    if fault := _program_fault(program, folder, check.path):
        return _cannot_run(f"starts `{line.first}`, which {fault}", program, folder, root)
    is_launcher = len(whole.commands) == 1 and program != binary
    if is_launcher and (launcher := _dropping_script(program, binary, folder, check.path)):
        drops = f"its launcher {tilde(launcher)} drops the arguments that team gives it"
        return LineFault("warn", f'{drops}: put "$@" after the command that starts the CLI')
    if not whole.is_literal:
        return _unchecked("it quotes or substitutes text, or holds more than one command")
    if os.path.basename(program) in _SHELLS and line.rest:
        script = line.rest[0]
        if not script.startswith("-") and not _exists(folder, script) and _exists(root, script):
            return _cannot_run(f"runs `{script}`, which does not exist", script, folder, root)
    for word in line.rest if check.folder else ():
        if word.startswith(("./", "../", "~/")) and not _exists(folder, word):
            absent = f"its launch line names `{word}`, which is not there from {tilde(folder)}"
            advice = _advice(word, folder, root)
            return LineFault("note", f"{absent}; not checked: the command may create it{advice}")
    return None


def _unchecked(why: str) -> LineFault:
    return LineFault("note", f"its launch line was not checked: {why}")


def _dropping_script(program: str, binary: str, folder: Path, search: str) -> Path | None:
    """The program's file, if it is a shell script that names `binary` and uses no argument."""
    path = _seen_from(folder, program) if "/" in program else shutil.which(program, path=search)
    with suppress(OSError), open(path or "", "rb") as file:
        if re.match(rb"#!.*\b(?:ba|da|z)?sh\b", file.readline(200)):
            script = file.read()
            if binary.encode() in script and not re.search(_USES_ARGUMENTS, script):
                return Path(file.name)
    return None


def _program_fault(program: str, folder: Path, search: str) -> str | None:
    if "/" not in program:
        return None if shutil.which(program, path=search) else "is not on the PATH"
    if not _exists(folder, program, expand=False):
        return "does not exist"
    return None if shutil.which(_seen_from(folder, program)) else "is not executable"


def _cannot_run(fault: str, word: str, folder: Path, root: Path) -> LineFault:
    where = f"from its start folder {tilde(folder)}{_advice(word, folder, root)}"
    return LineFault("miss", f"its launch line {fault} {where}")


def _advice(word: str, folder: Path, root: Path) -> str:
    if _exists(folder, word, expand=False) or not _exists(root, word, expand=False):
        return ""
    return f"; the project root has it, so write `{shlex.quote(os.path.normpath(root / word))}`"


def _exists(folder: Path, word: str, *, expand: bool = True) -> bool:
    return os.path.exists(_seen_from(folder, os.path.expanduser(word) if expand else word))


def _seen_from(folder: Path, path: str) -> str:
    """The lobby may not be made yet, and `..` must still lead out of it."""
    return os.path.realpath(folder / path)
