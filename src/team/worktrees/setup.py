"""Make a new worktree ready for work, and note which of the files made for that may be deleted."""

import json
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from team.console import Console
from team.host import git, programs
from team.roster.model import Workspace
from team.store.files import make_private, open_private, read_json, write_atomic
from team.store.paths import Place
from team.text import duration
from team.worktrees import checkouts, ports, rescue

if TYPE_CHECKING:  # a far host's Python may have no SQLite
    from team.worktrees.records import Worktree

_Stamps = Mapping[str, str]  # by path within the worktree

# Kept in git's folder for the worktree, which `git clean` spares and a removal takes along.
_DISPOSABLE = "team-disposable.json"
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
# Folders that only tools fill, known by their name or by a file in them. People write in `vendor`.
_TOOL_FOLDERS = {"node_modules", "__pycache__", ".gradle", ".terraform"}
_TOOL_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")


def log_of(place: Place, task: str) -> Path:
    return place.data_store() / "setup" / f"{task}.log"


def run(
    place: Place,
    workspace: Workspace,
    worktree: "Worktree",
    console: Console,
    *,
    private: bool,
    variables: Mapping[str, str] = {},
) -> str | None:
    """Carry out `workspace.copy`, then `workspace.setup`. Returns why that failed, if it did.

    No file tells who wrote it, and someone may be at work in the folder already. So only what
    appears in a tool's folder is disposable, unless the worktree is `private` to the caller.
    """
    _copy(_copy_source(place.root, workspace.base), workspace.copy, worktree.folder, console)
    with noting_disposable(worktree.folder, private=private):
        if workspace.setup:
            return _run_commands(place, workspace, worktree, console, variables)
    return None


@contextmanager
def noting_disposable(folder: Path, *, private: bool) -> Iterator[None]:
    """Note which of the ignored files that appear during the block may be deleted."""
    git_folder, before = checkouts.git_folder_in(folder), {} if private else _ignored_files(folder)
    yield
    if folder.exists():
        made = {name: it for name, it in _ignored_files(folder).items() if name not in before}
        disposable = made if private else _in_tool_folders(made)
        write_atomic(git_folder / _DISPOSABLE, json.dumps(disposable))


def run_lines(
    lines: Sequence[str],
    folder: Path,
    seconds: float,
    log: Path,
    variables: Mapping[str, str],
    on_line: Callable[[int], object] = lambda number: None,
) -> tuple[int, int | None] | None:
    """Run shell lines in a worktree, up to the first that fails: its number from 1, and its status.

    The status is None if all of them together took more than `seconds`.
    """
    make_private(log.parent)
    environment = {**git.environment(), **ports.variables(folder), **variables}
    deadline = time.monotonic() + seconds
    with open(log, "wb", buffering=0, opener=open_private) as output:
        for number, line in enumerate(lines, 1):
            on_line(number)
            output.write(f"$ {line}\n".encode())
            left = max(0, deadline - time.monotonic())
            ended = programs.run(
                ["sh", "-c", line], seconds=left, folder=folder, environment=environment, log=output
            )
            if ended.status != 0:
                return number, ended.status
    return None


def worth_keeping(folder: Path, git_folder: Path, ignored: Iterable[str]) -> list[str]:
    """The paths among and below `ignored` that are not disposable, or have changed since."""
    try:
        disposable: _Stamps = read_json(git_folder / _DISPOSABLE)
    except (FileNotFoundError, ValueError):
        disposable = {}

    def changed(names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if (stamp := _stamp(folder, name)) != disposable.get(name):
                yield name
            elif stamp == "folder":
                inside = list(changed(_children(folder, name)))
                if inside and f"{name}/.git" in disposable:
                    yield name  # what is new in a repository is of no use without the rest of it
                else:
                    yield from inside

    return list(changed(ignored))


def _ignored_files(folder: Path) -> _Stamps:
    """Everything ignored in the worktree now, each folder before what it holds."""
    names = [name.rstrip("/") for name in git.names(folder, *_IGNORED, "--directory")]
    stamps = {}
    for name in names:
        with suppress(OSError):  # what can't be read will be rescued
            stamps[name] = _stamp(folder, name)
            if stamps[name] == "folder":
                names += _children(folder, name)
    return stamps


def _in_tool_folders(made: _Stamps) -> _Stamps:
    """The part of `made` that lies in a tool's folder, with the folders that lead there."""
    inside: set[str] = set()
    above: set[str] = set()
    for name, stamp in made.items():
        parent, _, last = name.rpartition("/")
        if parent in inside:
            inside.add(name)
        elif stamp == "folder" and (
            last in _TOOL_FOLDERS or any(f"{name}/{marker}" in made for marker in _TOOL_MARKERS)
        ):
            inside.add(name)
            above.update(map(str, Path(name).parents))
    return {name: stamp for name, stamp in made.items() if name in inside or name in above}


def _children(folder: Path, name: str) -> list[str]:
    return [f"{name}/{child}" for child in os.listdir(f"{folder}/{name}")]


def _stamp(folder: Path, name: str) -> str:
    """What changes when the file does. A folder that can't be looked into counts as a file."""
    facts = os.lstat(path := f"{folder}/{name}")
    if stat.S_ISDIR(facts.st_mode) and os.access(path, os.R_OK | os.X_OK):
        return "folder"
    # Only ctime can't be set back. It also moves with each new hard link, as when pnpm or uv fills
    # another worktree, but such a file lives on under its other name.
    changed_at = facts.st_ctime_ns if facts.st_nlink == 1 else "linked"
    return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {changed_at}"


def _copy_source(root: Path, base: str | None) -> Path | None:
    """The root or, as that is no checkout in the `.bare` layout, the checkout of the base."""
    if git.read(root, "rev-parse", "--is-inside-work-tree") == "true":
        return root
    return checkouts.of_branch(checkouts.common_folder(root), base)


def _copy(source: Path | None, entries: tuple[str, ...], folder: Path, console: Console) -> None:
    """Copy only what both checkouts ignore, so that no copied secret can be committed."""
    for entry in entries:
        files = _files_to_copy(source, entry, folder) if source else {}
        if not files:
            console.warn(f'workspace.copy: "{entry}" names no ignored file; nothing was copied')
        for target, original in files.items():
            if not os.path.lexists(target):
                _copy_whole(original, target, draft=checkouts.staging_path(folder))


def _files_to_copy(source: Path, entry: str, folder: Path) -> dict[Path, Path]:
    listed = git.names(source, *_IGNORED, "--", f":(glob){entry}")
    asked = "\0".join(f"./{name}" for name in listed if _stays_inside(folder, name))
    ignored = git.run(folder, "check-ignore", "-z", "--stdin", stdin=asked).out.split("\0")
    return {folder / name: source / name for name in ignored if (source / name).is_file()}


def _stays_inside(folder: Path, name: str) -> bool:
    return (folder / name).parent.resolve() == (folder.resolve() / name).parent


def _copy_whole(source: Path, target: Path, draft: Path) -> None:
    """Copy by way of a private draft, so that an interrupted copy never passes for a whole one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    rescue.erase(draft)
    draft.touch(0o600)
    shutil.copy(source, draft)
    draft.rename(target)


def _run_commands(
    place: Place,
    workspace: Workspace,
    worktree: "Worktree",
    console: Console,
    variables: Mapping[str, str],
) -> str | None:
    """Run the commands up to the first that fails, and say which that was."""
    log = log_of(place, worktree.task)
    total, seconds = len(workspace.setup), workspace.setup_timeout

    def show(number: int) -> None:
        console.progress(worktree.task, f"setup {number} of {total}")

    failed = run_lines(workspace.setup, worktree.folder, seconds, log, variables, show)
    console.progress(worktree.task, None)
    return f"{failure_of(failed, total, seconds)}; its output is in {log}" if failed else None


def failure_of(failed: tuple[int, int | None], total: int, seconds: float) -> str:
    """What `run_lines` has returned for a setup, in words."""
    number, status = failed
    cause = f"timed out after {duration(seconds)}" if status is None else f"exit status {status}"
    return f"setup failed on command {number} of {total} ({cause})"
