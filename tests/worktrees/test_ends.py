import pytest

from team.worktrees import ends
from team.worktrees.ends import Merge

OPEN, MERGED = Merge(False, True), Merge(True, True)


def merged(root, base, branch, had_own_commits):
    return ends.judge(root, ends.fetch(root, base), branch, had_own_commits)


def judge(repo, had_own_commits=True):
    return merged(repo.root, "main", "a", had_own_commits)


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_each_kind_of_merge_counts_beside_other_changes(repo, how):
    folder, readme = repo.new("a"), (repo.root / "README.md").read_text()
    assert judge(repo, False) == Merge(False, False)
    repo.commit(folder, "README.md", readme.replace("line 9\n", "ours\n"))
    repo.commit(folder, "odd [name] é", "\0binary")
    assert judge(repo, False) == OPEN
    repo.commit(repo.root, "README.md", "first\n" + readme.replace("line 7\n", "theirs\n"))
    repo.land("a", how)
    repo.commit(repo.root, "README.md", "rewritten since\n")
    repo.git("push", "-q", "origin", "main")
    assert judge(repo) == MERGED
    repo.commit(folder, "more")
    assert judge(repo) == OPEN


def test_a_change_that_differs_in_spacing_or_bytes_is_another_change(repo):
    folder = repo.new("a")
    for name, ours, theirs in (("code.py", "  x\n", "x\n"), ("image", "\0a", "\0b")):
        repo.git("reset", "-q", "--hard", "main", cwd=folder)
        repo.commit(folder, name, ours)
        repo.commit(repo.root, name, theirs)
        repo.git("push", "-q", "origin", "main")
        assert judge(repo) == OPEN


def test_empty_commits_are_not_merged_by_other_empty_commits(repo):
    for folder in (repo.new("a"), repo.root):
        repo.git("commit", "-q", "--allow-empty", "-m", folder.name, cwd=folder)
    repo.git("push", "-q", "origin", "main")
    assert judge(repo) == OPEN


def test_a_local_merge_counts_once_it_is_pushed(repo):
    repo.commit(repo.new("a"), "work")
    repo.git("merge", "-q", "a")
    assert judge(repo) == OPEN
    repo.git("push", "-q", repo.origin, "main")
    assert judge(repo) == MERGED


def test_what_proves_nothing(repo):
    repo.commit(repo.new("a"), "work")
    repo.land("a")
    assert "gone" in merged(repo.root, "main", "b", True).reason
    assert "no local branch" in merged(repo.root, "trunk", "a", True).reason
    repo.origin.rename(repo.origin.with_name("away"))
    holds, remembered, reason = judge(repo)
    assert (holds, remembered) == (False, True)
    assert reason.startswith("fetching origin/main failed: ")
    repo.git("branch", "--unset-upstream", "main")
    assert judge(repo) == Merge(False, True, "main has no upstream")


def test_without_a_remote_the_local_base_decides(lone_repo):
    lone_repo.commit(lone_repo.new("a"), "work")
    lone_repo.land("a", "squash")
    assert judge(lone_repo) == MERGED
