"""A task on a far seat, from its folder there to the owner's base."""

import random
import shutil
from pathlib import Path

import pytest

from team.clones import lending, retrieval
from team.console import Console
from team.errors import Refused
from team.tasks import board, far, work
from tests.support.far_tasks import SEATS
from tests.support.sandbox import practice_seat
from tests.support.tasks import SIGNATURE

slow = pytest.mark.slow


def test_a_task_is_set_up_fetched_reviewed_reworked_and_landed(repo):
    repo.write(repo.root / ".env", "SECRET=1\n")
    private = repo.git("commit-tree", "-m", "Mine", "main^{tree}").strip()
    repo.git("branch", "private", private)
    setup = ['mkdir -p build/node_modules; echo "$TEAM_PORT" > build/node_modules/port']
    repo.declare({"setup": setup, "copy": [".env"]}, {"review": "reviewer"})
    repo.add("one", seat="alice")
    folder = repo.start().folder
    assert folder == repo.big.home / ".local/state/team/clones/beacon/tasks/one"
    assert 20000 <= int((folder / "build/node_modules/port").read_text()) < 30000
    assert repo.git("config", "--local", "user.email", cwd=folder) == "dev@example.com\n"
    assert not (folder / ".env").exists() and not repo.records
    assert not repo.git("cat-file", "--batch-all-objects", "--batch-check", cwd=folder).count(
        private
    )

    first = repo.work(folder, {"README.md": "far\n"})
    repo.fetch()
    assert repo.tip("one") == first
    repo.write(folder / "left", "over\n")
    handed_in = repo.run("done", by="alice").task
    assert handed_in.head == repo.tip("one") == repo.tip("HEAD", folder)
    assert repo.files("one") == {"left"} and not repo.git("status", "--short", cwd=folder)

    reviewed = repo.start("rita").folder
    assert reviewed != folder and (reviewed / "left").exists()
    repo.run("accept", "one", by="rita")
    repo.commit(repo.root, "README.md", "near\n")
    repo.land()
    assert repo.start().task.needs_base and "<<<<<<<" in (folder / "README.md").read_text()
    with pytest.raises(Refused, match="conflict markers"):
        repo.run("done", by="alice")
    repo.write(folder / "README.md", "both\n")
    repo.run("done", by="alice")
    assert (repo.start("rita").folder / "README.md").read_text() == "both\n"
    repo.run("accept", "one", by="rita")
    repo.write(folder / "build/notes", "mine\n")
    repo.land()

    assert (repo.root / "README.md").read_text() == "both\n" and repo["one"].is_tidy
    assert not (folder.exists() or reviewed.exists() or repo.lent)
    assert repo.rescued() == {"build/notes": "mine\n"}
    assert list(repo.refs("refs/team")) == ["refs/team/hosts/big/heads/main"]


def test_all_that_is_not_committed_comes_home_before_a_folder_goes(repo):
    repo.add("one", seat="alice")
    folder = repo.start().folder
    repo.work(folder, {"file": "fetched\n"})
    repo.fetch()
    repo.work(folder, {"file": "never fetched\n"}, "--amend")
    repo.work(folder, {"file": "amended\n"}, "--amend")
    repo.git("switch", "-qc", "idea", cwd=folder)
    idea = repo.work(folder, {"file": "idea\n"})
    repo.git("switch", "-q", "one", cwd=folder)
    for text in ("older stash", "newer stash", "staged", "edited"):
        repo.write(folder / "file", f"{text}\n")
        if text != "edited":
            repo.git(*(["stash", "-q"] if "stash" in text else ["add", "file"]), cwd=folder)
    repo.write(folder / "café \n", "untracked\n")
    repo.write(folder / ".env", "ignored\n")
    repo.git("init", "-q", folder / "inner")
    repo.write(folder / "inner/file", "nested\n")

    blocker = repo.project.place.data_store() / "rescued"
    blocker.write_text("no folder")
    assert not repo.run("drop", "one").task.is_tidy and (folder / ".env").exists()
    blocker.unlink()
    assert work.tidy(repo.project, repo["one"], "owner", Console()) and not folder.exists()

    texts = {"fetched", "never fetched", "older stash", "newer stash", "staged", "edited"}
    assert {text.strip() for text in repo.kept("file")} == texts
    assert repo.git("show", "one:file") == "amended\n"
    assert repo.tip("refs/team/hosts/big/heads/idea") == idea
    assert repo.git("show", "refs/team/drafts/tasks/one:café \n") == "untracked\n"
    assert repo.rescued().items() >= {(".env", "ignored\n"), ("inner/file", "nested\n")}


def hand_to(repo, seat):
    """As when the seat that had the task leaves the team."""
    changes = {"seat": None, "for_seat": seat}
    board.move(repo.project.place, "owner", repo["one"], "unseated", "ready", **changes)
    return repo.start(seat).folder


@slow
def test_a_task_takes_its_commits_and_its_edits_from_machine_to_machine(repo):
    repo.add("one", seat="alice")
    folder, seats = repo.start().folder, ["alice", "bob", "carl", "alice"]
    for number, seat in enumerate(seats[1:]):
        repo.work(folder, {f"commit-{number}": "done\n"})
        repo.write(folder / f"edit-{number}", "half\n")
        folder = hand_to(repo, seat)
        assert repo.git("status", "--short", cwd=folder) == f"?? edit-{number}\n"
    assert repo.lent == {"big": ["tasks/one"]}
    repo.run("done", by="alice")
    repo.run("accept", "one")
    repo.land()
    assert repo.files() == {
        f"{kind}-{number}" for kind in ("commit", "edit") for number in range(3)
    }
    assert repo["one"].is_tidy and not repo.records


@slow
def test_a_reviewer_on_this_machine_sees_each_round_of_far_work(repo):
    repo.declare(
        landing={"review": "reviewer"}, seats=[*SEATS[:4], practice_seat("rita", role="reviewer")]
    )
    repo.finish("one", {"file": "first\n"})
    assert (repo.start("rita").folder / "file").read_text() == "first\n"
    repo.run("reject", "one", by="rita", why=["No."])
    repo.write(repo.start().folder / "file", "second\n")
    repo.run("done", by="alice")
    assert (repo.start("rita").folder / "file").read_text() == "second\n"
    assert not repo.git("status", "--short", cwd=repo.folder("one"))


@slow
def test_a_far_reviewer_is_not_given_settings_that_nobody_has_accepted(repo):
    task = repo.finish("one", {".claude/settings.json": "{}"})
    assert work.edited_among(repo.project, task, [".claude"]) == [".claude/settings.json"]


@slow
def test_a_later_task_starts_from_its_prerequisite_and_a_failed_setup_says_why(repo):
    repo.finish("one", {"file": "first\n"})
    repo.add("two", after=["one"], seat="alice")
    repo.run("accept", "one")
    repo.land()
    repo.declare({"setup": ["cat file; test -e ~/works"]})
    with pytest.raises(Refused, match=r"on big, setup failed on command 1 of 1") as failure:
        repo.start()
    assert "first" in Path(failure.value.message.rpartition(" ")[2]).read_text()
    (repo.big.home / "works").touch()
    folder = work.prepare(repo.project, repo["two"], Console()).folder
    assert repo.git("branch", "--show-current", cwd=folder) == "two\n"


@slow
def test_the_owners_own_commits_on_the_branch_are_never_overwritten(repo):
    repo.add("one", seat="alice")
    folder = repo.start().folder
    repo.branch("one", {"mine": "owner\n"}, start="one")
    mine = repo.tip("one")
    repo.work(folder, {"file": "seat\n"})
    with pytest.raises(Refused) as refusal:
        repo.run("done", by="alice")
    assert repo.tip("one") == mine and refusal.value.repair == "git merge home/one"
    repo.git("merge", "-q", "-m", f"Merge\n\n{SIGNATURE}", "home/one", cwd=folder)
    repo.fetch()
    assert repo.files("one") == {"mine", "file"}


@slow
def test_a_host_that_is_given_up_frees_its_task_and_moves_its_branch_no_more(repo):
    repo.add("one", seat="alice")
    folder = repo.start().folder
    fetched = repo.work(folder, {"file": "fetched\n"})
    repo.fetch()
    repo.work(folder, {"file": "too late\n"})

    (task,) = far.take_back(repo.project, ["big"], "owner")
    assert task.state == "ready" and not task.is_assigned
    assert repo.tip("HEAD", repo.start("bob").folder) == fetched
    retrieval.before_stop(repo.project, "big")
    assert repo.tip("one") == fetched

    assert repo.tip("HEAD", hand_to(repo, "alice")) == fetched
    assert repo.kept("file") == {"too late\n"}


@slow
def test_a_clone_that_is_made_anew_has_the_edits_that_came_home(repo):
    repo.add("one", seat="alice")
    folder = repo.start().folder
    tip = repo.work(folder, {"file": "done\n"})
    repo.write(folder / "file", "half\n")
    retrieval.before_stop(repo.project, "big")
    shutil.rmtree(folder.parents[1])
    work.prepare(repo.project, repo["one"], Console())
    assert repo.tip("HEAD", folder) == tip and (folder / "file").read_text() == "half\n"


@slow
def test_a_seat_without_a_task_has_a_branch_that_lands_through_the_queue(repo):
    def own_folder():
        seat = repo.project.team.seats["alice"]
        return Path(lending.for_launch(repo.project, seat, None, Console()).path)

    repo.work(own_folder(), {"file": "seat\n"})
    repo.add("one", branch="far/alice", by="lead")
    repo.run("accept", "one")
    repo.land()
    assert repo.files() == {"file"}
    newer = repo.commit(repo.root, "newer")
    assert repo.tip("HEAD", own_folder()) == newer


@slow
def test_a_shallow_project_and_a_history_of_many_pieces_travel(repo):
    repo.commit(repo.root, "large", random.Random(1).randbytes(1_200_000).hex())
    (repo.root / ".git/shallow").write_text(repo.tip() + "\n")
    task = repo.finish("one", {"larger": random.Random(2).randbytes(1_200_000).hex()})
    assert repo.files(task.head) == {"large", "larger"}
    repo.git("fsck", "--no-dangling")


@slow
def test_a_task_is_tidied_though_its_host_has_left_the_file(repo):
    repo.finish("one", {"file": "text\n"})
    repo.declare(seats=[SEATS[0]], hosts={"other": {"ssh": "other"}})
    repo.run("accept", "one")
    repo.land()
    assert repo["one"].is_tidy and not repo.lent
