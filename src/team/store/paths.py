"""Where everything lives."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from team.store import DATA_FOLDER

FILE_IN_ROOT = ".agents/team.yaml"
# Beside the team file. The last is a file that is being written, or whose writer was killed.
RUNTIME_FILES = ("team.state.json", "team.log*", "team.lock", "seat-locks", "*.team-draft")
QUEUE_WORKTREE = "_landing"  # the merge queue's own, beside the tasks'. No task can have this name


def _in_home(path: str) -> Path:
    return _joined(os.path.expanduser("~"), path)


# These folders are asked for several times a seat, and pathlib is slow to make one.
_joined = lru_cache(maxsize=1024)(Path)


def config_folder() -> Path:
    """The folder of approvals, rules files and the lobby."""
    return _in_home(".config/team")


def key_folder() -> Path:
    return _in_home(".config/team-key")


def lobby() -> Path:
    return _joined(config_folder(), "lobby")


def data_folder() -> Path:
    """The folder of databases, ledgers and delegation runs, out of reach of `git clean`."""
    return _in_home(DATA_FOLDER)


def run_folder() -> Path:
    """The folder of sockets, and of each running seat's scratch folder."""
    return _joined(data_folder(), "run")


def scratch_name(launch_id: str) -> str:
    """The name of a launch's scratch folder.

    Short, since the seat's own tmux puts a socket below it, whose path may have 103 bytes.
    """
    return launch_id[:8]


def scratch_folder(launch_id: str) -> Path:
    """A launch's private folder, which is removed with it. It is the seat's `TMUX_TMPDIR`."""
    return _joined(run_folder(), scratch_name(launch_id))


@lru_cache(maxsize=64)  # the seats of a team share most of their settings
def short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def tilde(path: Path | str) -> str:
    """A path as people write it, with `~` for the home."""
    path, home = Path(path), Path.home()
    return str("~" / path.relative_to(home)) if path.is_relative_to(home) else str(path)


class Place(NamedTuple):
    """One project on this machine."""

    root: Path  # the main checkout, symlinks resolved
    file: Path  # the team file; the state, the log and the locks sit beside it

    @property
    def id(self) -> str:
        return self.id_of()

    def id_of(self, *scope: str) -> str:
        """A short name for one thing of this project, such as a session."""
        return short_hash("\0".join((str(self.root), *scope)))

    @property
    def state(self) -> Path:
        return self.file.with_name("team.state.json")

    @property
    def log(self) -> Path:
        return self.file.with_name("team.log")

    def approval_store(self, project: str | None = None) -> Path:
        return self._folder_in(config_folder(), project)

    def data_store(self) -> Path:
        return self._folder_in(data_folder(), None)

    def _folder_in(self, parent: Path, project: str | None) -> Path:
        """`<project>-<id>`, found by the id alone because renaming a project is free."""
        suffix = f"-{self.id}"
        names = os.listdir(parent) if parent.is_dir() else []
        existing = min((name for name in names if name.endswith(suffix)), default=None)
        return parent / (existing or f"{project or self.root.name}{suffix}")
