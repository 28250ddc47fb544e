"""Who works in a folder. Importing psutil is slow: import this module late."""

import os
from contextlib import suppress
from pathlib import Path

import psutil


def working_in(folder: Path) -> list[str]:
    """Every other process that works in `folder` or below it, as `name (pid 12)`."""
    real, found = folder.resolve(), []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error):  # it has just ended, or is another user's
            process = psutil.Process(pid)
            # `git worktree add` fills a folder, or clears it away, from outside.
            is_making_it = process.name() == "git" and str(folder) in process.cmdline()
            if is_making_it or Path(process.cwd()).is_relative_to(real):
                found.append(f"{process.name()} (pid {pid})")
    return sorted(found)
