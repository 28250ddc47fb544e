"""The socket on which a running watch answers `team status`, and the asking side of it.

Four fifths of a `status` are imports, which the watch has behind it. It reads the team file, the
approval and every screen afresh for each question. Without an answer, the command does that itself.
This module is all that the command loads first, so it imports next to nothing.
"""

import os

from team.store import DATA_FOLDER, sources

_SECONDS = 3


def path_for(root: "str | os.PathLike[str]") -> str:
    """Named by the folder's identity, since hashing its path would need a slow import."""
    facts = os.stat(root)
    return os.path.expanduser(f"~/{DATA_FOLDER}/run/status-{facts.st_dev:x}-{facts.st_ino:x}.sock")


def ask(*, as_json: bool) -> tuple[int, str] | None:
    """The exit code and the output of a plain `team status` in the working folder."""
    if "TEAM_FILE" in os.environ or "TEAM_SESSION" in os.environ:  # a seat names its own team
        return None
    try:
        folder = os.getcwd()
        if (path := _nearest(folder)) is None:
            return None

        import _socket  # `socket` itself takes longer to load than all the rest

        watch = _socket.socket(_socket.AF_UNIX)
        try:
            watch.settimeout(_SECONDS)
            watch.connect(path)
            watch.sendall(os.fsencode("\0".join((sources.PACKAGE, folder, "--json" * as_json))))
            watch.shutdown(_socket.SHUT_WR)
            ours = sources.version()  # while the watch works
            answer = b"".join(iter(lambda: watch.recv(1 << 16), b""))
        finally:
            watch.close()
    except OSError:
        return None
    # The version comes last, so an answer that was cut short counts as none.
    answered, _, theirs = os.fsdecode(answer).rpartition("\0")
    output, _, code = answered.rpartition("\0")
    return (int(code), output) if theirs == ours else None


def _nearest(folder: str) -> str | None:
    """A guess at the project's watch, which checks that the folder is its project's."""
    while not os.path.exists(path := path_for(folder)):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return path
