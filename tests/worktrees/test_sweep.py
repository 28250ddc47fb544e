from team.worktrees import base
from team.worktrees.sweep import remove_after_seat, sweep


def merged_worktree(repo, task, how="merge"):
    repo.commit(folder := repo.new(task), task)
    repo.land(task, how)
    repo.age(folder)
    return folder


def test_one_pass_fetches_once_and_removes_what_is_merged_and_at_rest(repo, monkeypatch):
    for task, how in (("done", "merge"), ("squashed", "squash"), ("busy", "merge")):
        merged_worktree(repo, task, how)
    repo.write(merged_worktree(repo, "lately") / "build/out", "x")
    repo.age(repo.new("untouched"))
    repo.commit(repo.new("open"), "work")
    fetches, fetch = [], base.fetch
    monkeypatch.setattr(base, "fetch", lambda *what: fetches.append(what) or fetch(*what))
    assert sweep(repo.project, {"busy"}) == [
        "worktree done: removed done; the branch done is kept",
        "worktree squashed: removed squashed; the branch squashed is kept",
    ]
    assert len(fetches) == 1
    memory = {task: record["own_commits"] for task, record in repo.records.items()}
    assert memory == {"busy": True, "lately": True, "untouched": False, "open": True}


def test_a_reason_to_keep_one_is_logged_once(repo):
    folder = merged_worktree(repo, "a")
    repo.write(folder / "draft", "x")
    repo.age(folder)
    (line,) = sweep(repo.project, ())
    assert line.startswith('worktree a is kept: it is merged, but "a" has uncommitted')
    assert sweep(repo.project, ()) == []
    (folder / "draft").unlink()
    assert sweep(repo.project, ()) == ["worktree a: removed a; the branch a is kept"]


def test_a_folder_that_went_away_with_staged_work_is_left_to_a_person(repo):
    staged, clean = merged_worktree(repo, "staged"), merged_worktree(repo, "clean")
    repo.write(staged / "draft", "x")
    repo.git("add", "draft", cwd=staged)
    for folder in (staged, clean):
        folder.rename(repo.box.base / folder.name)
    sweep(repo.project, ())
    assert list(repo.records) == ["staged"]


def test_manual_in_the_approved_copy_wins(repo):
    repo.declare({"remove": "manual"})
    folder = merged_worktree(repo, "a")
    repo.declare({"remove": "on-merge"}, approve=False)
    assert sweep(repo.project, ()) == remove_after_seat(repo.project, "a") == []
    assert folder.exists()


def test_a_seats_worktree_ends_with_it_unless_it_holds_work(repo):
    repo.commit(repo.new("a"), "work")
    assert "is kept" in remove_after_seat(repo.project, "a")[0]
    repo.git("push", "-q", "origin", "a")
    assert remove_after_seat(repo.project, "a") == ["worktree a: removed a; the branch a is kept"]
