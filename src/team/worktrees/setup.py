"""Make a new worktree ready for work: `workspace.copy`, then `workspace.setup`."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import BinaryIO

from team.console import Console
from team.roster.model import Workspace
from team.store import git
from team.store.files import make_private, open_private
from team.store.paths import Place
from team.text import duration
from team.worktrees import checkouts, products, rescue
from team.worktrees.records import Worktree


def log_of(place: Place, task: str) -> Path:
    return place.data_store() / "setup" / f"{task}.log"


def run(place: Place, workspace: Workspace, worktree: Worktree, console: Console) -> str | None:
    """Returns why the setup failed, if it did."""
    _copy(place.root, workspace.copy, worktree.folder, console)
    return _set_up(place, workspace, worktree, console) if workspace.setup else None


def _copy(root: Path, entries: tuple[str, ...], folder: Path, console: Console) -> None:
    """Only what both checkouts ignore, so that no copied secret can be committed."""
    for entry in entries:
        words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        listed = git.names(root, *words, "--", f":(glob){entry}")
        inside = [name for name in listed if _stays_inside(folder, name)]
        asked = "\0".join(f"./{name}" for name in inside)
        ignored = git.run(folder, "check-ignore", "-z", "--stdin", stdin=asked).out
        names = [name for name in ignored.split("\0") if name and (root / name).is_file()]
        if not names:
            console.warn(f'workspace.copy: "{entry}" names no ignored file; nothing was copied')
        for name in names:
            if not os.path.lexists(folder / name):
                _copy_whole(root / name, folder / name, draft=checkouts.aside(folder))


def _stays_inside(folder: Path, name: str) -> bool:
    return (folder / name).parent.resolve() == (folder.resolve() / name).parent


def _copy_whole(source: Path, target: Path, draft: Path) -> None:
    """An interrupted copy must not pass for a whole one, nor a secret be readable on the way."""
    target.parent.mkdir(parents=True, exist_ok=True)
    rescue.erase(draft)
    draft.touch(0o600)
    shutil.copy(source, draft)
    draft.rename(target)


def _set_up(place: Place, workspace: Workspace, worktree: Worktree, console: Console) -> str | None:
    """Run the commands up to the first that fails, and say which that was."""
    log = log_of(place, worktree.task)
    make_private(log.parent)
    git_folder = checkouts.git_folder_in(worktree.folder)
    before = products.survey(worktree.folder)
    deadline = time.monotonic() + workspace.setup_timeout
    failure = None
    with open(log, "wb", buffering=0, opener=open_private) as output:
        for number, line in enumerate(workspace.setup, 1):
            step = f"{number} of {len(workspace.setup)}"
            console.progress(worktree.task, f"setup {step}")
            output.write(f"$ {line}\n".encode())
            status = _run(line, worktree.folder, output, deadline)
            if status == 0:
                continue
            if status is None:
                cause = f"timed out after {duration(workspace.setup_timeout)}"
            else:
                cause = f"exit status {status}"
            failure = f"setup failed on command {step} ({cause}); its output is in {log}"
            break
    console.progress(worktree.task, None)
    if worktree.folder.exists():
        products.remember(git_folder, before, products.survey(worktree.folder))
    return failure


def _run(line: str, folder: Path, output: BinaryIO, deadline: float) -> int | None:
    """The exit status; None at the deadline. Then, or on Ctrl-C, all that it started is ended."""
    with subprocess.Popen(
        ["sh", "-c", line],
        cwd=folder,
        env=git.environment(),
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    ) as process:
        try:
            return process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
