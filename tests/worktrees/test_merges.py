import pytest

from team.worktrees import merges

OPEN, MERGED = False, True


def check(root, base, branch, own_tip=None):
    return merges.check(root, merges.fetch_base(root, base), branch, own_tip)


def judge(repo, own_tip=None):
    status = check(repo.root, "main", "a", own_tip)
    assert status.problem is None
    return status.is_merged


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_each_kind_of_merge_counts_beside_other_changes(repo, how):
    folder, readme = repo.new("a"), (repo.root / "README.md").read_text()
    assert check(repo.root, "main", "a") == (False, None, None)
    repo.commit(folder, "README.md", readme.replace("line 9\n", "ours\n"))
    repo.commit(folder, "odd [name] é", "\0binary")
    assert judge(repo) == OPEN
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
    tip = repo.commit(repo.new("a"), "work")
    repo.land("a")
    assert "gone" in check(repo.root, "main", "b").problem
    assert "no local branch" in check(repo.root, "trunk", "a").problem
    repo.origin.rename(repo.origin.with_name("away"))
    holds, remembered, reason = check(repo.root, "main", "a", tip)
    assert (holds, remembered) == (False, tip)
    assert reason.startswith("fetching origin/main failed: ")
    repo.git("branch", "--unset-upstream", "main")
    assert check(repo.root, "main", "a", tip) == (False, tip, "main has no upstream")


def test_without_a_remote_the_local_base_decides(lone_repo):
    lone_repo.commit(lone_repo.new("a"), "work")
    lone_repo.land("a", "squash")
    assert judge(lone_repo) == MERGED


@pytest.mark.parametrize("reset", [("--soft", "HEAD~1"), ("--hard", "origin/main")])
def test_a_commit_that_was_taken_back_is_not_merged(repo, reset):
    tip = repo.commit(folder := repo.new("a"), "work")
    assert check(repo.root, "main", "a") == (False, tip, None)
    repo.commit(repo.root, "other")
    repo.git("push", "-q", "origin", "main")
    repo.git("reset", "-q", *reset, cwd=folder)
    assert judge(repo, tip) == judge(repo) == OPEN


def test_an_earlier_merge_does_not_cover_a_later_reset(repo):
    repo.commit(folder := repo.new("a"), "first")
    repo.land("a")
    tip = repo.commit(folder, "second")
    repo.git("reset", "-q", "--soft", "HEAD~1", cwd=folder)
    assert judge(repo, tip) == OPEN


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_a_branch_that_was_amended_merged_and_brought_up_to_date_between_checks(repo, how):
    seen = repo.commit(folder := repo.new("a"), "work")
    repo.write(folder / "work", "better\n")
    repo.git("commit", "-q", "-a", "--amend", "--no-edit", cwd=folder)
    repo.land("a", how)
    repo.git("reset", "-q", "--hard", "main", cwd=folder)
    assert judge(repo, seen) == MERGED


def test_a_branch_that_was_rebased_and_merged_between_checks(repo):
    seen = repo.commit(folder := repo.new("a"), "work")
    repo.commit(repo.root, "other")
    repo.git("rebase", "-q", "main", cwd=folder)
    repo.land("a")
    assert judge(repo, seen) == MERGED


def test_a_branch_that_reverts_itself_is_not_merged(repo):
    repo.commit(folder := repo.new("a"), "work")
    repo.git("revert", "--no-edit", "HEAD", cwd=folder)
    repo.commit(repo.root, "other")
    repo.git("push", "-q", "origin", "main")
    assert judge(repo) == OPEN


@pytest.mark.parametrize("name", ["two\nlines", "back\\slash*", ":(odd) -x", 'a "b"\r'])
def test_a_squash_is_found_whatever_the_files_are_called(repo, name):
    repo.write((folder := repo.new("a")) / name, "mine\n")
    repo.commit(folder, "plain")
    assert judge(repo) == OPEN
    repo.land("a", "squash")
    assert judge(repo) == MERGED


def test_an_edit_of_the_same_file_on_the_base_is_no_squash(repo):
    tip = repo.commit(repo.new("a"), "README.md", "ours\n")
    repo.commit(repo.root, "README.md", "theirs\n")
    assert merges.likely_squash(repo.root, "main", tip) is None
