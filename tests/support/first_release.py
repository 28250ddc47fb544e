"""Release 0.1.0, taken from the history, and a home that it wrote.

`python -m tests.support.first_release` writes that home again. Its signing key signs nothing else.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sysconfig
import tarfile
import tempfile
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil

from tests.support.mail import make_busy, states
from tests.support.sandbox import Sandbox, wait_for

COMMIT = "41b5e1f"
REPOSITORY = Path(__file__).parents[2]
HOME = REPOSITORY / "tests/fixtures/home-0.1.0.tar.gz"
BASE = Path("/tmp/team-0.1.0")  # an approval and the stores' names are bound to the project's path
CONVERSATION = "0b9d6c1e-7a52-4f38-9c11-5e2f8d3a4b60"
WORKTREES = {
    "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/trees"],
    "workspace": {"path": "../trees/{task}", "base": "main"},
}
# The practice agent has no hook, so this records an id as a hook would.
_NAME_A_CONVERSATION = f"""
from team.lifecycle import conversations
from team.roster.find import find
place = find(None)
conversations.follow(place, conversations.latest(place, "beacon")["a"].launch, "{CONVERSATION}")
"""


def is_in_history():
    asked = ["git", "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    return subprocess.run(asked, cwd=REPOSITORY, capture_output=True).returncode == 0


def install(box):
    """Make it the box's `team`, with our libraries. Returns its Python."""
    folder = box.base / "release"
    venv.create(folder, symlinks=True)
    source = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=REPOSITORY)
    subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "team.pth").write_text(f"{folder}/src\n{sysconfig.get_path('purelib')}\n")
    return folder / "bin/python"


@contextmanager
def running_it(box, python):
    """In the block, the box's commands are the release's."""
    start = box.start
    with mock.patch.object(
        box, "start", lambda *words: start("-m", "team", *words, program=python)
    ):
        yield


@contextmanager
def box_at_its_path():
    lock = os.open(f"{BASE}.lock", os.O_RDONLY | os.O_CREAT)
    fcntl.flock(lock, fcntl.LOCK_EX)
    shutil.rmtree(BASE, ignore_errors=True)
    BASE.mkdir()
    with mock.patch.object(tempfile, "mkdtemp", return_value=str(BASE)):
        box = Sandbox()
    try:
        yield box
    finally:
        box.close()
        os.close(lock)


def write_home(box):
    """A team at work, cut off as by a power failure."""
    python = install(box)
    with running_it(box, python):
        box.up("a", "b", "c", **WORKTREES)
        assert box.team("worktree", "new", "fix").code == 0
        (box.home / "Code/trees/fix/draft.txt").write_text("unsaved work\n")
        assert box.team("send", "a", "it arrived").out == "a: delivered\n"
        for seat, text in (("b", "it is queued"), ("c", "it is held")):
            make_busy(box, seat)
            assert box.team("send", seat, text).out == f"{seat}: queued\n"
        assert box.team("restart", "c", "--abandon").code == 0
        assert box.team("send", "c", "it went ahead").code == 0
        wait_for(lambda: states(box)["it went ahead"] == "delivered")
    assert box.team("-c", _NAME_A_CONVERSATION, program=python).code == 0
    for number in (signal.SIGSTOP, signal.SIGKILL):  # so that none sees another end
        for process in box.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
    with tarfile.open(HOME, "w:gz") as archive:
        archive.add(box.home, "home", filter=_worth_keeping)


def _worth_keeping(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if entry.name.endswith((".sample", "state/team/run")) else entry


if __name__ == "__main__":
    with box_at_its_path() as sandbox:
        write_home(sandbox)
