"""Raise the limit on open files.

A server holds files open for each pane, and macOS starts a shell with room for only 256.
"""

import resource

_WANTED = 10_240  # the most that macOS grants
_SERVERS_OWN = 40  # for its clients and its own use
_FILES_PER_PANE = 2  # its terminal, and the pipe that keeps its last words


def raise_limit() -> None:
    """Raise it for this process, and so for the server that it is about to start."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < (allowed := _allowed()):
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def most_panes() -> int:
    return (_allowed() - _SERVERS_OWN) // _FILES_PER_PANE


def _allowed() -> int:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
