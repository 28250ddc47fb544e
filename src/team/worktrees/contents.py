"""What a checkout holds that may exist nowhere else."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from team.host import git

_SUBMODULE = "160000"
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none")
# Each of these lets `git status` take a file for unchanged without looking closely.
_NO_SHORTCUTS = ("fsmonitor=", "untrackedCache=false", "trustctime=true", "checkStat=default")
_UNDER_A_FILTER = (":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)")  # LFS drops nothing
_SHARED_REFS = ("--branches", "--tags", "--remotes")


class Contents(NamedTuple):
    """The files of a checkout that git does not have.

    Paths within the checkout, those in its submodules included.
    """

    changed: list[str]
    ignored: list[str]
    submodules: list[str]  # those that are checked out
    filtered: list[str]  # committed without some of their content, such as a notebook's output


def read(folder: Path) -> Contents:
    found = Contents([], [], [], _filtered(folder))
    for entry in _status(folder):
        name = entry[3:].rstrip("/")
        if entry.startswith("!!"):
            found.ignored.append(name)
        else:
            found.changed.append(name)
    for entry in git.names(folder, "ls-files", "-z", "-v", "--stage"):
        facts, _, name = entry.partition("\t")
        flag, mode, blob, _ = facts.split()
        if mode == _SUBMODULE:
            _add_submodule(found, folder, name)
        elif flag not in "HM" and _differs(folder, name, blob):  # `git status` was told not to look
            found.changed.append(name)
    _add_unseen(found, folder)
    return found


def _status(folder: Path) -> list[str]:
    # A clone that came from a Mac would take a new `readme` for the tracked `README`.
    case = f"ignoreCase={(folder / '.GIT').exists()}"
    settings = [word for each in (*_NO_SHORTCUTS, case) for word in ("-c", f"core.{each}")]
    return git.names(folder, *settings, *_STATUS, "--untracked-files=all", "--ignored=matching")


def _filtered(folder: Path) -> list[str]:
    names = git.names(folder, "ls-files", "-z", "--", *_UNDER_A_FILTER)
    return [name for name in names if (folder / name).is_file() and _loses_content(folder, name)]


def _loses_content(folder: Path, name: str) -> bool:
    """Whether checking the file out again would give something else."""
    on_disk = os.fsdecode((folder / name).read_bytes()).removesuffix("\n")
    return on_disk != git.ask(folder, "cat-file", "--filters", f":0:{name}")


def _add_unseen(found: Contents, folder: Path) -> None:
    """Add what git leaves out: each inner `.git`, and folders that it can't read."""

    def unreadable(error: OSError) -> None:
        found.changed.append(os.path.relpath(error.filename, folder))

    settled = {*found.ignored, *found.submodules}
    for parent, folders, files in os.walk(folder, onerror=unreadable):
        here = Path(parent).relative_to(folder)
        if here.parts and ".git" in (*folders, *files):
            found.ignored.append(f"{here}/.git")
        folders[:] = [
            name for name in folders if name != ".git" and str(here / name) not in settled
        ]


def _add_submodule(found: Contents, folder: Path, name: str) -> None:
    if (folder / name / ".git").exists():
        found.submodules.append(name)
        for paths, inner in zip(found, read(folder / name), strict=True):
            paths += [f"{name}/{path}" for path in inner]
    elif (folder / name).is_dir():  # git looks at nothing in an empty submodule's folder
        found.ignored.extend(f"{name}/{child}" for child in os.listdir(folder / name))


def _differs(folder: Path, name: str, blob: str) -> bool:
    path = folder / name
    if path.is_symlink():
        return git.read(folder, "hash-object", "--stdin", stdin=os.readlink(path)) != blob
    return path.is_file() and git.read(folder, "hash-object", "--", name) != blob


def commits(folder: Path, *selection: str) -> list[str]:
    """The selected commits, each as its short id and subject."""
    words = ("log", "--no-show-signature", "--format=%h %s", "--ignore-missing", *selection, "--")
    return list(filter(None, git.read(folder, *words).split("\n")))


def stray_commits(common: Path, git_folder: Path) -> list[str]:
    """The newest of the commits that only this worktree's HEAD, reflog, refs or autostash has."""
    strays: dict[str, list[str]] = {}
    # A reflog expires, so another reflog may stand in for the worktree's, but not for its refs.
    for sources in (["--all"], ["--all", "--reflog"]):
        own, shared = (_commits_off_shared_refs(each, sources) for each in (git_folder, common))
        strays |= {commit: parents for commit, parents in own.items() if commit not in shared}
    return sorted(strays.keys() - {parent for parents in strays.values() for parent in parents})


def submodule_repositories(git_folder: Path) -> Iterator[Path]:
    """The repositories of a checkout's submodules, which git keeps in its folder for it."""
    for parent, children, files in os.walk(git_folder / "modules"):
        if "HEAD" in files and "objects" in children:
            children[:] = ["modules"]
            yield Path(parent)


def has_unpublished_objects(repository: Path) -> bool:
    """Whether any ref, stash or reflog of it leads to a commit that no remote branch has."""
    return bool(_read_in(repository, "rev-list", "-1", "--all", "--reflog", "--not", "--remotes"))


def staged(git_folder: Path) -> list[str]:
    """The files whose new content is in the index, which outlives the checkout's folder."""
    words = ("diff", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=AMT")
    return list(filter(None, _read_in(git_folder, *words, "--").split("\0")))


def write_out(git_folder: Path, names: list[str], destination: Path) -> None:
    """Put these files, as they are staged, in `destination`."""
    words = ("checkout-index", f"--prefix={destination}/", "-z", "--stdin")
    _read_in(git_folder, *words, stdin="\0".join(names))


def _commits_off_shared_refs(git_folder: Path, sources: list[str]) -> dict[str, list[str]]:
    stashes = [path.read_text().strip() for path in git_folder.glob("rebase-*/autostash")]
    # A merge's autostash is a ref, which the reftable format keeps in no file of its own.
    stashes += _read_in(git_folder, "rev-parse", "--revs-only", "MERGE_AUTOSTASH").split()
    everything = ("--single-worktree", "--parents", *sources, *stashes)
    lines = _read_in(git_folder, "rev-list", *everything, "--not", *_SHARED_REFS).splitlines()
    return {commit: parents for commit, *parents in map(str.split, lines)}


def _read_in(git_folder: Path, *words: str, stdin: str = "") -> str:
    # Naming a work tree keeps git from looking for the real one, which may be gone.
    variables = {"GIT_DIR": str(git_folder), "GIT_WORK_TREE": str(git_folder)}
    return git.read(git_folder, *words, stdin=stdin, variables=variables)
