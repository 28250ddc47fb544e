"""Repositories as people lay them out and configure them."""

import shutil

import pytest

from team.errors import Refused
from team.roster.find import find, remember_root
from team.worktrees.sweep import sweep


def bare_with_siblings(repo):
    repo.git("clone", "-q", "--bare", repo.origin, "beacon.git", cwd=repo.root.parent)
    repo.git("worktree", "add", "-q", repo.root, "main", cwd=repo.root.with_suffix(".git"))


def dot_bare(repo):
    repo.git("clone", "-q", "--bare", repo.origin, repo.root / ".bare", cwd=repo.box.base)
    (repo.root / ".git").write_text("gitdir: ./.bare\n")
    repo.git("worktree", "add", "-q", "main")
    return repo.root / "main"


def separate_git_dir(repo, name="beacon.git"):
    (store := repo.box.home / "repos").mkdir()
    clone(repo, f"--separate-git-dir={store / name}")


def separate_dot_git(repo):
    separate_git_dir(repo, ".git")


def submodule(repo):
    repo.git("init", "-q", cwd=(code := repo.root.parent))
    add = ("-c", "protocol.file.allow=always", "submodule", "-q", "add")
    repo.git(*add, repo.origin, "beacon", cwd=code)


def shallow(repo):
    clone(repo, "--depth=1")


def partial_and_sparse(repo):
    repo.git("config", "uploadpack.allowFilter", "true", cwd=repo.origin)
    clone(repo, "--filter=blob:none")
    repo.git("sparse-checkout", "init", "--cone")


def opinionated(repo):
    clone(repo)
    (hooks := repo.box.base / "hooks").mkdir()
    (hooks / "post-checkout").symlink_to(repo.box.program("chatty", "#!/bin/sh\necho hello"))
    repo.write(attributes := repo.box.base / "attributes", "work filter=lfs\n")
    with open(repo.box.home / ".gitconfig", "a") as config:
        config.write(f"""
            [color]\n ui = always
            [core]\n hooksPath = {hooks}\n attributesFile = {attributes}\n abbrev = 20
            [filter "lfs"]\n clean = tr a-z A-Z\n smudge = tr A-Z a-z\n required
            [status]\n showUntrackedFiles = no\n branch\n short
            [diff]\n noprefix\n mnemonicPrefix\n external = false\n context = 9\n relative
            [log]\n decorate = full\n showSignature\n follow\n date = relative\n abbrevCommit
            [format]\n pretty = oneline
            [fetch]\n prune\n pruneTags
            [i18n]\n logOutputEncoding = latin1
        """)


def clone(repo, *options):
    repo.git("clone", "-q", *options, repo.origin.as_uri(), repo.root, cwd=repo.box.base)


def lay_out(repo, layout, monkeypatch):
    """Clone the project afresh. Returns the checkout of main."""
    repo.commit(repo.root, "docs/guide")
    repo.git("push", "-q", "origin", "main")
    shutil.rmtree(repo.root)
    main = layout(repo) or repo.root
    monkeypatch.chdir(main)
    return main


BARE = [bare_with_siblings, dot_bare]
OTHERS = [separate_git_dir, separate_dot_git, submodule, shallow, partial_and_sparse, opinionated]


@pytest.mark.parametrize("layout", BARE + OTHERS)
def test_a_task_from_new_to_a_clean_audit(repo, layout, monkeypatch):
    main = lay_out(repo, layout, monkeypatch)
    repo.write(main / ".env", "KEY=1\n")
    repo.declare({"copy": [".env"]})
    folder = repo.new("a")
    monkeypatch.chdir(folder)
    assert find(None).root == repo.root
    monkeypatch.chdir(main)

    repo.write(folder / "work", "draft\n")
    assert repo.call("remove", "a", dry_run=True).refusal.reason == "dirty"
    repo.commit(folder, "work")
    assert repo.call("remove", "a", dry_run=True).refusal.reason == "unpublished"
    repo.git("merge", "-q", "--squash", "a", cwd=main)
    repo.git("commit", "-q", "-m", "Squash", cwd=main)
    repo.git("push", "-q", "origin", "main", cwd=main)
    repo.age(folder)
    if layout in BARE:  # such a clone has no upstreams
        repo.call("remove", "a")
    else:
        assert "removed a" in sweep(repo.project, ())[0]
    assert repo.rescued() == {".env": "KEY=1\n"}
    audit = repo.box.team("audit", cwd=main)
    assert audit.code == 0, audit.session


def test_init_beside_a_bare_repository_takes_one_checkout_for_all(repo, monkeypatch):
    lay_out(repo, bare_with_siblings, monkeypatch)
    code = repo.root.parent
    assert "is a bare repository" in repo.box.team("init", cwd=code / "beacon.git").err
    assert repo.box.team("init").code == 0
    assert (repo.root / ".agents/team.yaml").is_file()
    assert not (code / ".agents").exists()
    repo.git("worktree", "add", "-q", code / "another")
    remember_root(code / "another", code / "beacon.git")  # as a command with `--file` would
    repo.git("clean", "-qfdx")
    for folder in ("another/docs", "beacon.git"):
        monkeypatch.chdir(code / folder)
        assert find(None).root == repo.root


def test_a_main_checkout_that_git_can_not_name_is_asked_for(repo, monkeypatch):
    lay_out(repo, separate_git_dir, monkeypatch)
    repo.git("worktree", "add", "-q", side := repo.root.with_name("side"))
    assert "run team in the main checkout" in repo.box.team("init", cwd=side).err


def test_a_bare_clone_asks_the_remote_what_was_pushed(repo, monkeypatch):
    lay_out(repo, bare_with_siblings, monkeypatch)
    repo.declare()
    repo.commit(repo.new("a"), "work")
    with pytest.raises(Refused, match="no remote branch"):
        repo.call("remove", "a")
    repo.git("push", "-q", "origin", "a")
    assert repo.call("remove", "a").existed


@pytest.mark.parametrize("spelling", ["../../../../worktrees/beacon/a/.git", "{link}/a/.git"])
def test_git_may_record_a_worktree_by_a_relative_path_or_through_a_link(repo, spelling):
    folder = repo.new("a")
    (link := repo.box.base / "link").symlink_to(folder.parent)
    (repo.root / ".git/worktrees/a/gitdir").write_text(spelling.format(link=link) + "\n")
    assert repo.call("remove", "a").existed
    assert not (repo.root / ".git/worktrees/a").exists()


def test_a_root_that_is_reached_through_a_link(repo):
    (link := repo.box.base / "link").symlink_to(repo.root)
    assert repo.box.team("worktree", "new", "a", cwd=link).code == 0
    assert repo.box.team("worktree", "remove", "a", cwd=link).code == 0


def test_a_checkout_whose_repository_has_moved_gets_gits_own_reason(repo):
    folder = repo.new("a")
    repo.root.rename(repo.root.with_name("moved"))
    assert "git can't open this repository: " in repo.box.team("status", cwd=folder).err
