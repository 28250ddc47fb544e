"""What the operating system tells of its processes."""

import os
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TypeVar

import psutil

from team.host import programs
from team.host.process_facts import Census, Description, Process

Answer = TypeVar("Answer")

# Beside its own errors, psutil lets these through on macOS, as for a process that is exiting.
_NO_ANSWER = (psutil.Error, OSError, RuntimeError, SystemError, ValueError)
_INTERPRETERS = ("node", "bun", "python", "pypy", "sh", "bash", "dash", "zsh")


# One process


def identify(pid: int) -> Process | None:
    """The live process with this pid."""
    stamp = _ask(pid, _stamp)
    return Process(pid, stamp) if stamp else None


def is_alive(process: Process) -> bool:
    return identify(process.pid) == process


def session_of(pid: int) -> int | None:
    """The pid that leads its terminal session, or led it. A daemon leads one of its own."""
    return _told(lambda: os.getsid(pid)) if pid > 0 else None


def is_suspended(pid: int, leader: int) -> bool:
    """Whether `pid` is stopped, as by Ctrl-Z, in the terminal session that `leader` leads."""
    return _ask(pid, psutil.Process.status) == psutil.STATUS_STOPPED and session_of(pid) == leader


def has_terminal(process: Process) -> bool:
    """Whether the process still has a terminal.

    A process loses its terminal when its pane is closed or its multiplexer ends.
    """
    return is_alive(process) and bool(_ask(process.pid, _has_terminal))


def _has_terminal(process: psutil.Process) -> bool:
    """psutil lists the terminals only once, so in a long run it would miss the newer ones."""
    if psutil.LINUX:
        return _stat(process.pid)[4] != b"0"
    listed = programs.run(["/bin/ps", "-o", "tty=", "-p", str(process.pid)], seconds=5, keep=64)
    return bool(listed.output.strip(b"? \n"))


def may_serve(process: Process) -> bool:
    """Whether others can connect to it. One that hides its sockets, as key agents do, may."""
    sockets = _ask(process.pid, lambda each: each.net_connections("all"))
    if sockets is None:
        return is_alive(process)
    return any(
        each.status == psutil.CONN_LISTEN or (each.family == socket.AF_UNIX and each.laddr)
        for each in sockets
    )


def name_of(pid: int) -> str:
    """A process's name, fit to print."""
    return _printable(_ask(pid, psutil.Process.name) or "")


def describe(pid: int) -> Description | None:
    """A process with every name it goes by: its own, its command's and its script's."""
    return _ask(pid, _description)


def _description(process: psutil.Process) -> Description:
    with process.oneshot():
        process.status()  # raises if it has ended, or is hidden altogether
        names = [_told(process.name) or ""]
    pid, arguments = process.pid, _told(process.cmdline) or []  # another user's may be hidden
    if arguments:
        names.append(os.path.basename(arguments[0]).lstrip("-"))
    is_interpreter = names[-1].lower().rstrip("0123456789.") in _INTERPRETERS
    if is_interpreter and arguments[1:2] != ["-c"]:
        script = next((word for word in arguments[1:] if not word.startswith("-")), "")
        names.append(os.path.basename(script))
    stems = {name.removesuffix(".js").removesuffix(".exe").lstrip(".") for name in names}
    return Description(pid, _printable(names[0]), tuple(sorted(stems)), arguments, session_of(pid))


def ancestors(pid: int) -> list[Description] | None:
    """This process, its parent and so on to the top. None if the walk is cut short."""
    chain = []
    while pid > 0:
        ancestor, parent = describe(pid), _ask(pid, psutil.Process.ppid)
        if ancestor is None or parent is None:
            return None
        chain.append(ancestor)
        pid = parent
    return chain


def await_exit(processes: Collection[Process], seconds: float) -> list[Process]:
    """Wait for the processes to end. Returns those that are still alive after `seconds`."""
    deadline = time.monotonic() + seconds
    left = list(processes)
    while (left := list(filter(is_alive, left))) and time.monotonic() < deadline:
        time.sleep(0.005)
    return left


# Every process, in one scan of the table


def census() -> Census:
    starts = _scan(lambda pid: _start(psutil.Process(pid)))
    return Census({str(pid): start for pid, start in starts.items() if start})


def trees(roots: Iterable[int]) -> list[list[Process]]:
    """Each root and its descendants, parents first.

    An orphan still counts while it stays in the terminal session that its root leads.
    """
    if not (roots := list(roots)):
        return []
    children: dict[int, list[int]] = defaultdict(list)
    for pid, links in _scan(_parent_and_leader).items():
        # Everything descends from pid 1, and on macOS from pid 0. Neither is ever a tree of ours.
        for above in links - {0, 1}:
            children[above].append(pid)

    def tree(root: int) -> list[Process]:
        pids, seen = [root], {root}
        for pid in pids:
            pids += (child for child in children[pid] if child not in seen)
            seen.update(children[pid])
        return [process for pid in pids if (process := identify(pid))]

    return [tree(root) for root in roots]


def _parent_and_leader(pid: int) -> set[int]:
    if psutil.LINUX:
        _, parent, _, leader, *_ = _stat(pid)
        return {int(parent), int(leader)}
    return {psutil.Process(pid).ppid(), os.getsid(pid)}


def is_childless(pid: int) -> bool:
    # Asked of each seat as it exits, so a process that has ended is spared the scan.
    return identify(pid) is None or len(trees([pid])[0]) <= 1


def by_launch() -> dict[str, list[Process]]:
    """The live processes, by the scratch folder's name in the environment that they inherited.

    Each launch and each run has one of its own as its `TMUX_TMPDIR`. That gives away even a daemon
    that has left both its parent and its session.
    """
    found = defaultdict(list)
    for pid, folder in _scan(_scratch_folder).items():
        if folder and (process := identify(pid)):
            found[folder.rpartition("/")[2]].append(process)
    return dict(found)


def _scratch_folder(pid: int) -> str:
    if psutil.LINUX:
        _, _, rest = (b"\0" + _proc_file(pid, "environ")).partition(b"\0TMUX_TMPDIR=")
        return os.fsdecode(rest.partition(b"\0")[0])
    return psutil.Process(pid).environ().get("TMUX_TMPDIR", "")


def working_in(folder: Path) -> list[str]:
    """Every other process that works in `folder` or below it, as `name (pid 12)`."""
    real = folder.resolve()

    def works_there(process: psutil.Process) -> bool:
        if Path(process.cwd()).is_relative_to(real):
            return True
        # `git worktree add` fills a folder, or clears it away, from outside.
        return process.name() == "git" and str(folder) in process.cmdline()

    def may_work_there(pid: int) -> bool:
        if not psutil.LINUX or os.readlink(f"/proc/{pid}/cwd").startswith(str(real)):
            return True
        return os.fsencode(folder) in _proc_file(pid, "cmdline")

    pids = {pid for pid, may in _scan(may_work_there).items() if may} - {os.getpid()}
    return sorted(f"{name_of(pid)} (pid {pid})" for pid in pids if _ask(pid, works_there))


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name)) or "unnamed"


def _ask(pid: int, question: Callable[[psutil.Process], Answer]) -> Answer | None:
    """The answer about one process. None if it has ended, or the system won't tell."""
    # macOS lists its kernel as pid 0, which every system call takes to mean the caller.
    return _told(lambda: question(psutil.Process(pid))) if pid > 0 else None


def _told(question: Callable[[], Answer]) -> Answer | None:
    try:
        return question()
    except _NO_ANSWER:
        return None


def _scan(question: Callable[[int], Answer]) -> dict[int, Answer]:
    answers = ((pid, _told(partial(question, pid))) for pid in psutil.pids() if pid > 0)
    return {pid: answer for pid, answer in answers if answer is not None}


def _stat(pid: int) -> list[bytes]:
    """The fields after the name: state, parent, group, session, terminal and so on."""
    return _proc_file(pid, "stat").rpartition(b")")[2].split()


def _proc_file(pid: int, name: str) -> bytes:
    """Linux's own record of a process. A scan through psutil takes several times as long."""
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.read()


def _start(process: psutil.Process) -> float | None:
    return None if _is_zombie(process) else process.create_time()


def _is_zombie(process: psutil.Process) -> bool:
    return process.status() == psutil.STATUS_ZOMBIE


def _stamp(process: psutil.Process) -> str | None:
    return None if _is_zombie(process) else _birth_stamp(process)


@lru_cache(maxsize=4096)  # psutil tells two processes with one pid apart
def _birth_stamp(process: psutil.Process) -> str:
    # Linux counts starts from the boot, whose date moves with the clock.
    if psutil.LINUX:
        return f"{_boot_id()}+{process.create_time() - psutil.boot_time():.2f}"
    # On macOS psutil shifts a start by each step of the clock since its import, but not its hash.
    return f"{hash(process):x}"


@cache
def _boot_id() -> str:
    """A pod shares its node's boot, so its uid is added. A restart in it resets no clock."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        return boot[:8] + os.environ.get("TEAM_POD", "")[:8]
    return ""
