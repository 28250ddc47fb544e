"""Where the team file is."""

import json
import os
from contextlib import suppress
from pathlib import Path

from team.errors import Unreadable
from team.host import git
from team.store.files import read_json, write_atomic
from team.store.paths import FILE_IN_ROOT, Place, lobby

NOT_A_REPOSITORY = "not inside a git repository: run team from a project, or pass --file"
_ROOT_POINTER = "team-root.json"  # in git's common folder, where git itself names no main checkout


class NoRoot(Unreadable):
    """The repository has no folder that could be its project's root."""


def find(file: str | None) -> Place:
    """The project of `--file`, else of the working folder. The file need not exist."""
    if file is not None:
        return _from_file(Path(file))
    # A seat may work in the lobby or in another checkout, so its launch tells it where its team is.
    if seat_file := os.environ.get("TEAM_FILE"):
        own = _from_file(Path(seat_file))
        return _other_project(own) or own
    seat_root = os.environ.get("TEAM_ROOT") if Path.cwd() == lobby().resolve() else None
    if place := from_folder(Path(seat_root or Path.cwd())):
        return place
    if any(os.path.lexists(each / ".git") for each in (Path.cwd(), *Path.cwd().parents)):
        cause = git.run(Path.cwd(), "rev-parse", "--git-dir").cause
        repair = "run `git status` for git's own advice, or pass --file"
        raise Unreadable("not-a-repo", f"git can't open this repository: {cause}", repair)
    raise Unreadable("not-a-repo", NOT_A_REPOSITORY)


def git_common_folder(folder: Path) -> Path | None:
    """The `.git` that a repository's checkouts share; None outside git, or without it."""
    with suppress(Unreadable):
        if common := git.ask(folder, "rev-parse", "--git-common-dir"):
            return (folder / common).resolve()
    return None


def remember_root(root: Path, common: Path) -> None:
    """Let the repository's other checkouts find `root`, if git can't lead them there."""
    known = _root_known_to_git(common)
    if known == root or not (root / ".git").is_file() or _remembered_root(common):
        return
    if known is None or _is_main_checkout(root, common):
        write_atomic(common / _ROOT_POINTER, json.dumps(str(root)))


def _from_file(file: Path) -> Place:
    folder = file.absolute().parent
    if ".agents" not in (folder.name, folder.resolve().name):
        return Place(folder.resolve(), folder.resolve() / file.name)
    # As without `--file`, a link at `.agents` does not move the root.
    root = (folder if folder.name == ".agents" else folder.resolve()).parent.resolve()
    return Place(root, root / ".agents" / file.name)


def _other_project(own: Place) -> Place | None:
    """The project that a seat has walked into, if that has a team of its own."""
    with suppress(FileNotFoundError, NoRoot):  # its worktree may have been removed under it
        here = from_folder(Path.cwd())
        if here and here.file.exists() and not own.root.is_relative_to(here.root):
            return here
    return None


def from_folder(folder: Path) -> Place | None:
    """The project that a folder belongs to, whatever the variables say."""
    root = folder.resolve()
    file = root / FILE_IN_ROOT
    if all(path.is_file() and path.resolve() == path for path in (file, root / ".git/HEAD")):
        return Place(root, file)  # the usual case, in which git has nothing to add
    if common := git_common_folder(folder):
        root = _root_of(folder, common).resolve()
        return Place(root, root / FILE_IN_ROOT)
    for path in (file.parent, file):
        if path.is_symlink():
            message = f"{path} is a symbolic link, which is not followed outside a git repository"
            raise Unreadable("file", message, "put the file itself there, or pass --file")
    return Place(root, file) if file.exists() else None


def _root_of(folder: Path, common: Path) -> Path:
    """The project's root: one folder for all checkouts of a repository, and for no other's."""
    root = _root_known_to_git(common)
    if root and folder.is_relative_to(root):
        return root
    top = git.ask(folder, "rev-parse", "--show-toplevel")
    own = [Path(top)] if top else []
    if own and _is_main_checkout(folder, common):
        return own[0]  # as after `--separate-git-dir`
    if root := _remembered_root(common) or root:
        return root
    listing = git.read(folder, "worktree", "list", "--porcelain").split("\n")
    paths = [line.removeprefix("worktree ") for line in listing if line.startswith("worktree ")]
    for checkout in (*own, *map(Path, paths[1:])):
        if (checkout / FILE_IN_ROOT).exists():
            return checkout
    if _setting(common, "--bool", "core.bare") != "true":
        message = f"git keeps this repository in {common}, and no record of its main checkout"
        raise NoRoot("not-a-repo", message, "run team in the main checkout, or pass --file")
    if not own:
        message = f"{common} is a bare repository, so it has no files for a team to work on"
        raise NoRoot("not-a-repo", message, "run team in one of its worktrees")
    return own[0]


def _remembered_root(common: Path) -> Path | None:
    with suppress(OSError, ValueError, TypeError):
        root = Path(read_json(common / _ROOT_POINTER))
        if git_common_folder(root) == common:
            return root
    return None


def _root_known_to_git(common: Path) -> Path | None:
    """The folder whose `.git` is or names the repository, or a submodule's checkout."""
    if common.name == ".git":
        return common.parent
    if named := _setting(common, "core.worktree"):
        return (common / named).resolve()
    if (common.parent / ".git").is_file() and git_common_folder(common.parent) == common:
        return common.parent  # the `.bare` layout
    return None


def _is_main_checkout(folder: Path, common: Path) -> bool:
    return git.ask(folder, "rev-parse", "--absolute-git-dir") == str(common)


def _setting(common: Path, *words: str) -> str | None:
    return git.ask(common, "--git-dir=.", "config", *words)
