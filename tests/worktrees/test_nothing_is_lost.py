"""Random work and interruptions, after which every commit and file must still be there."""

import os
import random
from contextlib import suppress
from itertools import count

import pytest

from team.errors import Refused
from team.host import git
from team.store import ledger, state
from team.worktrees import records, rescue
from team.worktrees.sweep import sweep

WORK = ["commit", "commit", "ignored", "untracked", "stash", "detach", "attach", "push"]


def work(repo, task, step, mark, commits):
    folder = repo.folder(task)
    if step == "commit":
        commits.append(repo.commit(folder, mark))
    elif step in ("ignored", "untracked", "stash"):
        repo.write(folder / ("build" if step == "ignored" else ".") / mark, f"{mark}\n")
        if step == "stash":
            repo.git("stash", "-q", "--include-untracked", cwd=folder)
    elif step in ("detach", "attach"):
        repo.git("switch", "-q", "--detach" if step == "detach" else task, cwd=folder)
    elif step == "push":
        repo.git("push", "-q", "origin", task)
    return step in ("commit", "ignored", "untracked", "stash")


@pytest.mark.parametrize("seed", range(6))
def test_after_any_sequence_of_work_and_removals(repo, seed):
    repo.declare({"setup": ["mkdir build && echo x > build/made"]})
    dice, commits, marks, removals = random.Random(seed), [], set(), 0
    for task in (f"task-{number}" for number in range(5)):
        folder = repo.new(task)
        for number, step in enumerate(dice.choices(WORK, k=dice.randint(2, 7))):
            if work(repo, task, step, mark := f"{task}-{number}", commits):
                marks.add(mark)
        ending = dice.choice(["push", "merge", "squash", "rebase", "none"])
        if ending == "push":
            work(repo, task, "push", "", commits)
        elif ending != "none" and repo.git("rev-list", f"main..{task}"):
            repo.land(task, ending)
        repo.age(folder)
        sweep(repo.project, ())
        with suppress(Refused):
            repo.call("remove", task)
        removals += not folder.exists()
    assert removals > 0
    # Reflogs count: they are what keeps older stashes, and commits that a living HEAD has left.
    objects = repo.git("rev-list", "--all", "--reflog", "--objects").split()
    on_disk = {name for _, _, names in os.walk(repo.box.home) for name in names}
    assert set(commits) <= set(objects)
    assert marks <= on_disk | set(objects)


class Killed(BaseException):
    pass


def interrupted(monkeypatch, at, action):
    """Run `action`, dying before its effect number `at`. False if it had fewer effects."""
    effects = count()

    def mortal(function, is_effect=lambda *_: True):
        def call(*arguments, **keywords):
            if is_effect(*arguments) and next(effects) == at:
                raise Killed
            return function(*arguments, **keywords)

        return call

    with monkeypatch.context() as patch:
        for module, name in ((ledger, "append"), (state, "write_atomic"), (os, "rename")):
            patch.setattr(module, name, mortal(getattr(module, name)))
        patch.setattr(rescue, "erase", mortal(rescue.erase))
        patch.setattr(git, "run", mortal(git.run, lambda _, verb, *rest: verb == "worktree"))
        try:
            action()
        except Killed:
            return True
    return False


def test_new_is_finished_by_a_rerun_or_undone_by_remove(lone_repo, monkeypatch):
    repo = lone_repo
    repo.write(repo.root / ".env", "KEY=1\n")
    repo.declare({"setup": ["mkdir -p build"], "copy": [".env"], "limit": 50})
    for at in count():
        again, undone = f"again-{at}", f"undone-{at}"
        if not interrupted(monkeypatch, at, lambda task=again: repo.new(task)):
            break
        assert (repo.new(again) / "build").is_dir()
        assert repo.records[again]["setup"] == "ok"
        assert not records.open_in_ledger(repo.project.place, again).half_made
        interrupted(monkeypatch, at, lambda task=undone: repo.new(task))
        if at > 0:
            repo.call("remove", undone)
        assert not repo.folder(undone).exists()
        assert records.open_in_ledger(repo.project.place, undone) is None
    assert at >= 6


def test_remove_is_finished_by_a_rerun(lone_repo, monkeypatch):
    repo = lone_repo
    for at in count():
        folder = repo.new(task := f"task-{at}")
        repo.write(folder / ".env", task)
        repo.write(folder / "build" / task, task)
        if not interrupted(monkeypatch, at, lambda task=task: repo.call("remove", task)):
            break
        repo.call("remove", task)
        assert repo.rescued()[f"build/{task}"] == task
        assert (repo.records, os.listdir(folder.parent)) == ({}, [])
        assert os.listdir(repo.root / ".git/worktrees") == []
        assert not list(repo.root.glob(".git/team-removing-*"))
        assert records.open_in_ledger(repo.project.place, task) is None
    assert at >= 10
