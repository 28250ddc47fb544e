"""Facts about the processes on this machine. Importing psutil is slow: import this module late."""

import os
import signal
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

_INTERPRETERS = ("node", "bun", "python", "pypy", "sh", "bash", "dash", "zsh")


class Process(NamedTuple):
    """An identity that outlasts pid reuse, a reboot and a step of the clock."""

    pid: int
    stamp: str


class Ancestor(NamedTuple):
    pid: int
    names: frozenset[str]
    arguments: list[str]


def identify(pid: int) -> Process | None:
    """The live process with this pid."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        started = process.create_time()
    except (psutil.Error, ValueError):  # one that is hidden from us is another user's
        return None
    # Linux counts starts from the boot, whose date moves with the clock.
    if psutil.LINUX:
        return Process(pid, f"{_boot_id()}+{started - psutil.boot_time():.2f}")
    # On macOS psutil shifts `started` by each step of the clock since its import, but not its hash.
    return Process(pid, f"{hash(process):x}")


def is_alive(process: Process) -> bool:
    return identify(process.pid) == process


def is_suspended(pid: int, leader: int) -> bool:
    """Whether `pid` is stopped, as by Ctrl-Z, in the terminal session that `leader` leads."""
    with suppress(psutil.Error, OSError, ValueError):
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED and os.getsid(pid) == leader
    return False


def has_terminal(process: Process) -> bool:
    """A process loses its terminal when its pane is closed or its multiplexer ends."""
    with suppress(psutil.Error):
        return is_alive(process) and psutil.Process(process.pid).terminal() is not None
    return False


def describe(pid: int) -> Ancestor | None:
    """A process with every name it goes by: its own, its command's and its script's."""
    try:
        facts = psutil.Process(pid).as_dict(["name", "cmdline"])
    except psutil.NoSuchProcess:
        return None
    arguments = facts["cmdline"] or []  # another user's may be hidden
    names = [facts["name"] or ""]
    if arguments:
        names.append(os.path.basename(arguments[0]).lstrip("-"))
    is_interpreter = names[-1].lower().rstrip("0123456789.") in _INTERPRETERS
    if is_interpreter and arguments[1:2] != ["-c"]:
        script = next((word for word in arguments[1:] if not word.startswith("-")), "")
        names.append(os.path.basename(script))
    stems = {name.removesuffix(".js").removesuffix(".exe").lstrip(".") for name in names}
    return Ancestor(pid, frozenset(stems), arguments)


def ancestors() -> list[Ancestor] | None:
    """Our parent, its parent and so on to the top. None if the walk is cut short."""
    chain, pid = [], os.getppid()
    while pid > 0:
        if (ancestor := describe(pid)) is None:
            return None
        chain.append(ancestor)
        try:
            pid = psutil.Process(pid).ppid()
        except psutil.Error:
            return None
    return chain


def families(roots: Iterable[int]) -> list[list[Process]]:
    """Each root and its descendants, parents first, from one scan of the process table.

    An orphan still counts while it stays in the terminal session that its root leads.
    """
    children: dict[int, list[int]] = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            children[psutil.Process(pid).ppid()].append(pid)
            children[os.getsid(pid)].append(pid)

    def family(root: int) -> list[Process]:
        pids, seen = [root], {root}
        for pid in pids:
            pids += (child for child in dict.fromkeys(children[pid]) if child not in seen)
            seen.update(children[pid])
        return [process for pid in pids if (process := identify(pid))]

    return [family(root) for root in roots]


def is_childless(pid: int) -> bool:
    # Asked of each seat as it exits, so a process that has ended is spared the scan.
    return identify(pid) is None or len(families([pid])[0]) <= 1


def send_signal(process: Process, number: signal.Signals) -> None:
    """Signal this very process, never a later one with its pid."""
    if is_alive(process):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process.pid, number)


def await_exit(processes: Collection[Process], seconds: float) -> list[Process]:
    """Those that are still alive after `seconds`."""
    deadline = time.monotonic() + seconds
    left = list(processes)
    while (left := list(filter(is_alive, left))) and time.monotonic() < deadline:
        time.sleep(0.005)
    return left


@cache
def _boot_id() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
    return ""
