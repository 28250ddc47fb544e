"""Ending processes: all that is ours, and nothing that may serve someone else.

A seat's commands start key agents, ssh masters, build daemons and browsers, and its CLI may start a
daemon that every copy of that CLI shares. The owner may be using any of them by now. They are known
by what they do: they leave the terminal session, and wait for connections.
"""

import os
import signal
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain

from team.host import processes
from team.host.protocol import Description, Process, Tree

_GRACE_SECONDS = 2
# A browser need not detach, and takes the owner's next page over the desktop's bus.
_BROWSERS = frozenset(
    {"firefox", "firefox-bin", "firefox-esr", "chrome", "chromium", "brave", "msedge"}
)


def end(trees: Sequence[Tree]) -> list[list[Process]]:
    """End each tree but for its daemons. Returns what survives of each, daemons aside."""
    return _end(trees, _GRACE_SECONDS, spares_daemons=True)


def kill(members: Sequence[Process], seconds: float = _GRACE_SECONDS) -> list[Process]:
    """End just these, daemons or not. Returns those that survive."""
    return _end([Tree(members)], seconds, spares_daemons=False)[0]


def send_signal(targets: Iterable[Process], number: signal.Signals) -> None:
    """Signal these very processes: never a later one with the same pid, us, or one above us."""
    immune = {1, os.getpid(), *_above_us()}
    for process in targets:
        if process.pid not in immune and processes.is_alive(process):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(process.pid, number)


def _end(trees: Sequence[Tree], seconds: float, *, spares_daemons: bool) -> list[list[Process]]:
    sessions = [_sessions_of(tree) for tree in trees]
    left = [list(tree.members) for tree in trees]
    spared = {processes.identify(os.getpid())}
    for number in (signal.SIGTERM, signal.SIGKILL):
        if spares_daemons:
            left = _with_descendants(left)
            for tree, members, own in zip(trees, left, sessions, strict=True):
                spared |= _daemons([each for each in members if each.pid not in tree.roots], own)
        # Parents first, or one could see its children end and exit as if it had finished.
        if not (doomed := [process for process in chain(*left) if process not in spared]):
            return [[] for _ in trees]
        send_signal(doomed, number)
        if not spares_daemons:
            send_signal(doomed, signal.SIGCONT)  # one that is suspended gets to end in order
        alive = set(processes.await_exit(doomed, seconds))
        left = [[process for process in members if process in alive] for members in left]
    return left


def _sessions_of(tree: Tree) -> set[int | None]:
    """A wrapper such as `script` gives the CLI a session that is not the pane's."""
    live = (each for each in tree.members if each.pid in tree.roots and processes.is_alive(each))
    return {*tree.roots, *(processes.session_of(each.pid) for each in live)}


def _with_descendants(groups: Sequence[Sequence[Process]]) -> list[list[Process]]:
    """The live members of each group, with what they have started since it was listed."""
    groups = [list(filter(processes.is_alive, group)) for group in groups]
    pids = [process.pid for process in chain(*groups)]
    below = dict(zip(pids, processes.trees(pids), strict=True))
    return [list(dict.fromkeys(chain(*(below[each.pid] for each in group)))) for group in groups]


def _daemons(members: Sequence[Process], own_sessions: Collection[int | None]) -> set[Process]:
    """Each daemon with its whole session and all below that, which may be the owner's own work."""
    heads = []
    for process in members:
        described = processes.describe(process.pid)
        if described is None or (session := described.session) is None:
            continue
        is_detached = session not in own_sessions
        if _is_shared(process, described, is_detached=is_detached):
            heads.append(session if is_detached else process.pid)
    return set(chain(*processes.trees(heads)))


def _is_shared(process: Process, described: Description, *, is_detached: bool) -> bool:
    if described.goes_by(_BROWSERS):
        return True
    says_daemon = any(word.rpartition("--")[2] == "daemon" for word in described.arguments)
    if not is_detached:  # as `git credential-cache--daemon`, which only ignores the hang-up
        return says_daemon and processes.may_serve(process)
    # Its own word covers a daemon's helpers, and the moment before it listens. One that is above
    # us is the terminal in which the owner typed this command.
    return says_daemon or processes.may_serve(process) or process.pid in _above_us()


def _above_us() -> set[int]:
    return {os.getppid(), *(ancestor.pid for ancestor in processes.ancestors(os.getppid()) or ())}
