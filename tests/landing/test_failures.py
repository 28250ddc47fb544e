"""The ten worst things that users of other task boards and merge queues have reported."""

import shutil
import sys

import pytest

from team.errors import Refused
from tests.support.sandbox import practice_seat

CLAIM = """
import sys
from team.roster.find import find
from team.tasks import board
place = find(None)
print("set", flush=True)
sys.stdin.readline()
print(getattr(board.claim(place, sys.argv[1], lambda task: True), "name", None))
"""


def test_tidying_up_never_takes_the_repository_or_a_checkout_of_the_owners(repo):
    repo.declare(landing={"check": ["! ls bad* || { rm .git; exit 1; }"]})
    repo.finish("swapped", {"one": "1\n"})
    repo.run("accept", "swapped")
    shutil.rmtree(repo.folder("swapped"))
    repo.folder("swapped").symlink_to(repo.root)
    repo.queue("open")
    repo.git("worktree", "add", "-q", own := repo.box.home / "Code/own", "open")
    repo.queue("bad")
    repo.write(repo.root / "notes", "mine\n")
    repo.land()
    assert repo["swapped"].state == repo["open"].state == "landed"
    assert "its worktree or branch is kept" in repo["swapped"].cause
    assert repo.git("status", "--porcelain") == "?? notes\n"
    assert repo.git("status", "--porcelain", "--branch", cwd=own) == "## open\n"


@pytest.mark.parametrize(
    ("mine", "theirs", "why"),
    [
        ("README.md", "README.md", "landing changes README.md, which you have edited"),
        ("notes", "notes", "landing would overwrite notes"),
        (".env", ".env", "landing would overwrite .env"),
        (".env", ".env/inner", "landing would overwrite .env"),
        ("build/out", "build", "landing would overwrite build/out"),
    ],
)
def test_no_edit_and_no_ignored_file_of_the_owners_is_overwritten(repo, mine, theirs, why):
    repo.git("config", "merge.autoStash", "true")
    repo.queue("one", {theirs: "theirs\n"})
    repo.write(repo.root / mine, "mine\n")
    before, result = repo.tip(), repo.land()
    assert why in result.waits and why in repo["one"].cause and result.exit_code == 1
    assert (repo.tip(), (repo.root / mine).read_text()) == (before, "mine\n")
    assert repo.git("stash", "list") == "" and repo.run("drop", "one").task.state == "dropped"


@pytest.mark.parametrize("theirs", ["lib", "lib/file"])
def test_no_edit_in_a_submodule_is_lost_when_a_task_replaces_it(repo, theirs):
    repo.git("init", "-q", lib := repo.root / "lib")
    repo.commit(lib, "file")
    repo.git("update-index", "--add", "lib")
    repo.git("commit", "-qm", "Add a submodule")
    repo.queue("one", {theirs: "theirs\n"})
    repo.write(lib / "file", "mine\n")
    waits = repo.land().waits
    assert (lib / "file").read_text() == "mine\n" and "landing would overwrite lib/" in waits


def test_a_folder_of_tracked_files_may_become_a_file(repo):
    repo.commit(repo.root, "docs/inner/page")
    repo.queue("one", {"docs": "x\n", "README.md/inner": "x\n"})
    repo.land()
    assert repo["one"].state == "landed" and repo.git("status", "--porcelain") == ""


def test_the_checkout_moves_with_the_ref_and_keeps_what_is_staged_and_unstaged(repo):
    repo.git("config", "branch.main.mergeOptions", "--squash")
    repo.queue("one")
    for name in ("README.md", "staged", "untracked"):
        repo.write(repo.root / name, "mine\n")
    repo.git("add", "staged")
    before = repo.git("status", "--porcelain")
    repo.land()
    assert repo.git("status", "--porcelain") == before
    repo.git("commit", "-qam", "Mine")
    assert repo.files() == {"one", "staged"}


def test_nothing_is_called_landed_unless_git_has_it(repo):
    repo.add("idle")
    repo.start()
    with pytest.raises(Refused, match="changes nothing"):
        repo.run("done", by="alice")
    repo.queue("one")
    (lock := repo.root / ".git/refs/heads/main.lock").touch()
    assert "main can't be moved" in repo.land().waits
    assert repo["one"].state == "queued" and repo.git("status", "--porcelain") == ""
    lock.unlink()
    repo.land()
    assert repo.files() == {"one"}


def test_no_work_is_lost_with_a_branch(repo):
    repo.finish("dropped", {"kept": "1\n"})
    repo.run("drop", "dropped")
    assert repo.files("dropped") == {"kept"} and not repo.folder("dropped").exists()
    repo.finish("busy", {"busy": "1\n"})
    repo.run("accept", "busy")
    repo.write(repo.folder("busy") / "afterthought", "2\n")
    repo.queue("deleted")
    repo.git("branch", "-q", "-D", "deleted")
    repo.git("gc", "-q", "--prune=now")
    repo.land()
    assert repo.files() == {"busy", "deleted"} and "uncommitted" in repo["busy"].cause
    repo.commit(repo.folder("busy"), "afterthought")
    repo.land()
    assert "has commits that did not land" in repo["busy"].cause
    assert "afterthought" in repo.files("busy")


def test_only_the_accepted_commit_lands(repo):
    repo.declare(landing={"method": "squash"})
    repo.queue("forced")
    repo.git("branch", "-q", "-D", "forced")
    repo.branch("forced", {"smuggled": "x\n"})
    repo.queue("closed")
    repo.run("drop", "closed")
    repo.queue("one")
    repo.queue("two")
    repo.commit(repo.root, "owners")
    repo.land()
    assert repo.files() == {"one", "two", "owners"}
    assert (repo["forced"].state, repo["forced"].head) == ("review", repo.tip("forced"))


def test_a_task_that_was_merged_by_hand_is_closed_and_not_landed_again(repo):
    repo.finish("merged", {"one": "1\n"})
    repo.queue("squashed")
    repo.git("merge", "-q", "merged")
    repo.git("merge", "-q", "--squash", "squashed")
    repo.git("commit", "-qm", "By hand")
    before = repo.tip()
    repo.land()
    assert repo.states == {"merged": "landed", "squashed": "landed"} and repo.tip() == before
    assert repo.claim("alice") is None and repo.findings() == []


def test_of_twenty_racing_claims_one_wins_and_a_reviewer_claims_no_building(repo):
    repo.declare(landing={"review": "reviewer"})
    repo.add("prize")
    assert repo.claim("rita") is None
    racers = [repo.box.start("-c", CLAIM, f"s{n}", program=sys.executable) for n in range(20)]
    for racer in racers:
        racer.expect("set")
    for racer in racers:
        racer.type("\n")
    won = [racer.wait().session for racer in racers]
    assert sorted(won) == ["set\nNone\nexit 0\n"] * 19 + ["set\nprize\nexit 0\n"]
    assert repo["prize"].seat == f"s{won.index(max(won))}"
    assert repo.events("prize") == ["added", "claimed"]


def test_no_write_that_was_reported_as_done_is_lost(repo):
    repo.declare(seats=[practice_seat("lead")])
    for number in range(4):
        repo.add(f"old{number}")
    commands = [("drop", f"old{number}") for number in range(4)] + [("add", "Same title")] * 4
    results = [each.wait() for each in [repo.box.start("task", *words) for words in commands]]
    assert [result.code for result in results] == [0] * 8
    added = {result.out.strip(): "ready" for result in results[4:]}
    assert len(added) == 4 and repo.states == {f"old{n}": "dropped" for n in range(4)} | added
    assert repo.findings() == []


def test_nothing_stalls_the_queue(repo):
    flake = repo.box.base / "flake"
    repo.declare(landing={"check": [f"! test -e flaky || test -e {flake}"], "rework": 0})
    repo.finish("clash", {"README.md": "mine\n"})
    repo.run("accept", "clash")
    repo.commit(repo.root, "README.md", "the owner's\n")
    repo.queue("flaky")
    dead = repo.queue("dead").head
    repo.git("update-ref", "-d", "refs/team/tasks/dead")
    repo.git("branch", "-q", "-D", "dead")
    (repo.root / ".git/objects" / dead[:2] / dead[2:]).unlink()
    repo.queue("sound")
    repo.land()
    assert repo.states == {"sound": "landed"} | dict.fromkeys(("clash", "flaky", "dead"), "blocked")
    assert "landing.rework allows no more than 0" in repo["clash"].cause
    flake.touch()
    assert repo.run("retry", "flaky").task.state == "queued"
    repo.land()
    assert repo["flaky"].state == "landed"

    repo.declare()
    repo.finish("orphan", {"orphan": "1\n"}, "bob")
    repo.declare(seats=[practice_seat("lead")])
    assert repo.run("reject", "orphan", why=["no"]).task.state == "blocked"
