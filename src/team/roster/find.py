"""Where the team file is."""

import os
from contextlib import suppress
from pathlib import Path

from team.errors import Unreadable
from team.store import git
from team.store.paths import FILE_IN_ROOT, Place, lobby

NOT_A_REPOSITORY = "not inside a git repository: run team from a project, or pass --file"


def find(file: str | None) -> Place:
    """The project of `--file`, else of the working folder. The file need not exist."""
    if file is not None:
        return _from_file(Path(file))
    # A seat may work in the lobby or in another checkout, so its launch tells it where its team is.
    if seat_file := os.environ.get("TEAM_FILE"):
        own = _from_file(Path(seat_file))
        return _other_project(own) or own
    seat_root = os.environ.get("TEAM_ROOT") if Path.cwd() == lobby().resolve() else None
    if place := _from_folder(Path(seat_root or Path.cwd())):
        return place
    raise Unreadable("not-a-repo", NOT_A_REPOSITORY)


def git_common_folder(folder: Path) -> Path | None:
    """The `.git` that a repository's checkouts share; None outside git, or without it."""
    with suppress(Unreadable):
        if common := git.ask(folder, "rev-parse", "--path-format=absolute", "--git-common-dir"):
            return Path(common)
    return None


def _from_file(file: Path) -> Place:
    folder = file.absolute().parent
    if ".agents" not in (folder.name, folder.resolve().name):
        return Place(folder.resolve(), folder.resolve() / file.name)
    # As without `--file`, a link at `.agents` does not move the root.
    root = (folder if folder.name == ".agents" else folder.resolve()).parent.resolve()
    return Place(root, root / ".agents" / file.name)


def _other_project(own: Place) -> Place | None:
    """The project that a seat has walked into, if that has a team of its own."""
    with suppress(FileNotFoundError):  # its worktree may have been removed under it
        here = _from_folder(Path.cwd())
        if here and here.file.exists() and not own.root.is_relative_to(here.root):
            return here
    return None


def _from_folder(folder: Path) -> Place | None:
    if common := git_common_folder(folder):
        root = _main_checkout(common).resolve()
        return Place(root, root / FILE_IN_ROOT)
    file = folder.resolve() / FILE_IN_ROOT
    for path in (file.parent, file):
        if path.is_symlink():
            message = f"{path} is a symbolic link, which is not followed outside a git repository"
            raise Unreadable("file", message, "put the file itself there, or pass --file")
    return Place(folder.resolve(), file) if file.exists() else None


def _main_checkout(common: Path) -> Path:
    """A submodule's git folder lies in its superproject's, and names its checkout."""
    if common.name != ".git" and (named := git.ask(common, "config", "core.worktree")):
        return common / named
    return common.parent
