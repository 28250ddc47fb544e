import os
import shutil
import signal

import psutil
import pytest

from team.worktrees import setup
from tests.support.repos import Repo
from tests.support.sandbox import wait_for


@pytest.fixture
def repo(box, monkeypatch):
    return Repo(box, monkeypatch)


def test_from_new_to_prune(box, repo):
    repo.declare({"branch": "{kind}/{task}", "setup": ["echo hidden; mkdir -p build/node_modules"]})
    made = box.team("worktree", "new", "login", "--kind", "fix", "--seat", "alice")
    assert made.session == "../worktrees/beacon/login\nexit 0\n"
    assert repo.records["login"] == {
        "path": "../worktrees/beacon/login",
        "branch": "fix/login",
        "own_commits": False,
        "setup": "ok",
        "seat": "alice",
    }
    shutil.rmtree(repo.new("docs", kind="chore", session="other"))
    assert box.team("worktree", "list").session == (
        'team beacon, session "beacon"\n'
        "TASK   BRANCH      PATH                             SEAT   AHEAD  BEHIND  DIRTY\n"
        "login  fix/login   ../worktrees/beacon/login        alice  0      0       no\n"
        "docs   chore/docs  ../worktrees/beacon/docs (gone)  -      0      0       ?\n"
        "note: limit 8 (workspace.limit)\n"
        "2 worktree(s)\n"
        "exit 0\n"
    )
    assert (
        box.team("worktree", "remove", "docs", "--json").json["error"]["id"] == "worktree.elsewhere"
    )

    repo.write(repo.folder("login") / ".env", "KEY=1\n")
    removed = box.team("worktree", "remove", "login")
    listed = box.team("worktree", "list", "--json").json
    (rescued,) = listed["rescued"]
    assert removed.session == (
        f"moved 1 ignored path to {rescued['path']}\n"
        "removed login; the branch fix/login is kept\n"
        "exit 0\n"
    )
    assert (rescued["task"], rescued["files"], rescued["bytes"]) == ("login", [".env"], 6)
    assert (listed["schema"]["name"], listed["summary"]) == ("team.worktree", {"worktrees": 1})
    assert "[owner] removed login" in box.log

    assert box.team("worktree", "prune", "--dry-run").out.startswith("+ delete ")
    assert os.path.exists(rescued["path"])
    assert box.team("worktree", "prune").out.endswith("(6 B)\npruned 1 folder of rescued files\n")
    assert not os.path.exists(rescued["path"])


def test_the_list_tells_how_far_each_is_from_the_base_and_what_is_dirty(box, repo):
    edited, added, ignored = map(repo.new, ("edited", "added", "ignored"))
    repo.commit(edited, "work")
    repo.write(edited / "work", "more\n")
    repo.write(added / "draft", "new\n")
    repo.write(ignored / ".env", "KEY=1\n")
    for name in ("one", "two"):
        repo.commit(repo.root, name)
    repo.git("push", "-q")
    rows = [line.split() for line in box.team("worktree", "list").out.splitlines()[2:5]]
    assert {row[0]: row[-3:] for row in rows} == {
        "edited": ["1", "2", "yes"],
        "added": ["0", "2", "yes"],
        "ignored": ["0", "2", "no"],
    }


def test_a_dry_run_changes_nothing_and_names_the_refusal(box, repo):
    assert box.team("worktree", "new", "a", "--dry-run").session == (
        "+ git fetch origin refs/heads/main\n"
        f"+ git worktree add --no-track -b a {repo.folder('a')} refs/remotes/origin/main\n"
        "dry run: nothing was run\n"
        "exit 0\n"
    )
    assert (repo.records, repo.folder("a").exists()) == ({}, False)
    repo.write(repo.new("a") / "draft", "x")
    refusal = '"a" has uncommitted or untracked files:\n  draft\n'
    assert box.team("worktree", "remove", "a", "--dry-run").session == (
        f"! worktree remove would refuse: {refusal}dry run: nothing was run\nexit 0\n"
    )
    real = box.team("worktree", "remove", "a")
    assert (real.code, refusal in real.err) == (1, True)


def test_a_failed_setup_still_prints_and_records_the_folder(box, repo):
    repo.declare({"setup": ["true", "echo hidden; exit 3", "touch never"]})
    result = box.team("worktree", "new", "a")
    assert (result.out, result.code) == ("../worktrees/beacon/a\n", 1)
    assert "setup failed on command 2 of 3 (exit status 3)" in result.err
    assert "hidden" not in result.err
    assert "\nhidden\n" in setup.log_of(repo.project.place, "a").read_text()
    assert not (repo.folder("a") / "never").exists()
    assert repo.records["a"]["setup"] == "failed"


def test_only_the_approved_settings_run_and_only_for_those_with_the_right(box, repo):
    repo.declare({"setup": ["touch unapproved"]}, approve=False)
    assert box.team("worktree", "new", "a", "--json", terminal=False).json["error"]["id"] == (
        "worktree.caller"
    )
    result = box.team("worktree", "new", "a")
    assert ": using the approved workspace settings" in result.err
    assert result.code == 0
    assert not (repo.folder("a") / "unapproved").exists()
    assert box.team("worktree", "remove", "a", "--kind", "fix").code == 2


def test_eight_at_once_beside_a_held_config_lock_stop_at_the_limit(box, repo):
    (repo.root / ".git/config.lock").touch()
    runs = [box.start("worktree", "new", f"task-{number}") for number in range(9)]
    results = [run.wait() for run in runs]
    assert sorted(result.code for result in results) == [0] * 8 + [1]
    assert "the worktree limit is 8, and 8 are open" in "".join(result.err for result in results)
    assert len(repo.records) == 8


def test_following_the_audits_advice_makes_it_clean(box, repo):
    box.team("worktree", "new", "cleaned")
    repo.project.place.state.unlink()
    box.team("worktree", "new", "deleted")
    shutil.rmtree(repo.folder("deleted"))
    report = box.team("audit")
    for task in ("cleaned", "deleted"):
        assert f"team worktree remove {task}" in report.out
        assert box.team("worktree", "remove", task).code == 0
    assert box.team("audit").code == 0


def test_a_rerun_finishes_a_checkout_that_was_killed(box, repo):
    """The filter stalls git in mid-checkout, which leaves a branch, a lock and half a folder."""
    repo.commit(repo.root, ".gitattributes", "README.md filter=stall\n")
    repo.git("push", "-q", "origin", "main")
    stalled = box.base / "stalled"
    repo.git("config", "filter.stall.smudge", f": > {stalled}; exec sleep 600")
    run = box.start("worktree", "new", "a")
    wait_for(stalled.exists)
    for process in (family := [(team := psutil.Process(run.pid)), *team.children(recursive=True)]):
        process.suspend()
    for process in family:
        process.kill()
    assert run.wait().code == -signal.SIGKILL
    repo.git("config", "--unset", "filter.stall.smudge")
    assert box.team("worktree", "new", "a").code == 0
    assert repo.git("status", "--porcelain", cwd=repo.folder("a")) == ""
    assert box.team("worktree", "remove", "a").code == 0


def test_a_printed_path_resolves_from_where_it_was_asked_for(box, repo):
    repo.declare({})
    below = box.root / "src"
    below.mkdir()
    made = box.team("worktree", "new", "login", cwd=below).out.strip()
    (listed,) = box.team("worktree", "list", "--json", cwd=below).json["worktrees"]
    assert (below / made).samefile(repo.folder("login")) and listed["path"] == made
