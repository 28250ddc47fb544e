import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from team.host import programs
from team.landing import queue, trial
from team.landing.queue import Queue
from team.tasks import prompts
from tests.support.sandbox import wait_for
from tests.support.tasks import SIGNATURE


def test_a_batch_is_checked_once_and_the_base_moves_to_that_very_commit(repo):
    repo.finish("one", {"one": "1\n"})
    repo.run("accept", "one")
    repo.queue("two")
    repo.branch("unreviewed", {"three": "3\n"})
    repo.add("unreviewed", branch="unreviewed")
    repo.land()
    assert repo.states == {"one": "landed", "two": "landed", "unreviewed": "review"}
    assert repo.checked == [repo.tip()] and repo.files() == {"one", "two"}
    assert (repo.root / "one").read_text() == "1\n" and repo.git("status", "--porcelain") == ""
    assert repo.git("for-each-ref", "--format=%(refname)").split() == [
        *("refs/heads/main", "refs/heads/unreviewed", "refs/team/tasks/unreviewed")
    ]
    assert list(repo.folder("").iterdir()) == [] and repo.findings() == []
    assert repo.events("one") == [
        *("added", "claimed", "branched", "handed-in", "accepted", "landing", "landed", "tidying")
    ]
    assert "+1" in repo.run("diff", "one").diff


def test_a_culprit_is_found_by_bisection_and_the_others_land(repo):
    for name in ("a", "b", "bad", "c", "d"):
        repo.queue(name)
    repo.land()
    assert repo.files() == {"a", "b", "c", "d"} and len(repo.checked) == 4
    assert repo["bad"].state == "blocked"  # it has no seat to go back to
    assert "`! ls bad* 2>/dev/null` fails with exit status 1" in repo["bad"].cause
    moves = repo.git("reflog", "--format=%H", "--grep-reflog=team land", "main").split()
    assert len(moves) == 2 and set(moves) <= set(repo.checked)


def test_a_conflict_and_a_red_check_go_back_to_the_seat_which_needs_no_git_to_mend_them(repo):
    repo.declare(landing={"review": "none"})
    repo.finish("first", {"README.md": "first\n"}, "bob")
    repo.finish("second", {"README.md": "second\n", "bad-idea": "x\n"})
    repo.land()
    assert repo.states == {"first": "landed", "second": "ready"} and repo.claim("bob") is None

    task, folder = repo.start("alice")
    assert "with main in these files:\n\n- README.md" in prompts.next_for(task, is_resumed=True)
    assert "first\n" in (folder / "README.md").read_text()
    with pytest.raises(Exception, match=r"conflict markers are left in README\.md"):
        repo.run("done", by="alice")
    repo.write(folder / "README.md", "first and second\n")
    repo.run("done", by="alice")
    assert repo.git("status", "--porcelain", cwd=folder) == ""
    repo.land()

    told = prompts.next_for(repo.start("alice").task, is_resumed=True)
    assert "fails with exit status 1" in told and "\nbad-idea\n" in told
    (folder / "bad-idea").unlink()
    repo.run("done", by="alice")
    repo.land()
    assert (repo.root / "README.md").read_text() == "first and second\n"
    assert repo["second"].state == "landed" and repo.findings() == []


def test_a_task_is_not_blamed_for_conflicting_with_one_that_never_lands(repo):
    repo.queue("broken", {"bad": "x\n", "README.md": "mine\n"})
    repo.queue("sound", {"README.md": "no, mine\n"})
    repo.land()
    assert repo.states == {"broken": "blocked", "sound": "landed"}


def test_a_red_base_blames_no_task_and_its_cure_lands_even_beside_a_bad_task(repo, monkeypatch):
    repo.declare(landing={"check": [f"echo x >> {repo.check_log}", "test -e cure", "! ls bad*"]})
    repo.queue("bad")
    repo.queue("plain")
    monkeypatch.setattr(queue, "_SHORTEST_PAUSE", 0)
    watched = Queue()
    assert "main is red by itself: the check `test -e cure`" in watched.step(repo.project).waits
    runs, facts = len(repo.checked), len(repo.facts)
    assert watched.step(repo.project).waits and (len(repo.checked), len(repo.facts)) == (
        runs,
        facts,
    )
    assert repo.states == {"bad": "queued", "plain": "queued"} and repo["bad"].reworks == 0
    assert repo["plain"].cause.startswith("the queue waits: main is red")
    repo.queue("cure")
    assert repo.land().exit_code == 0
    assert repo.states == {"bad": "blocked", "plain": "landed", "cure": "landed"}


def test_a_squash_is_one_commit_with_the_seats_signature(repo):
    repo.declare(landing={"method": "squash"})
    before = repo.tip()
    repo.finish("one", {"one": "1\n"})
    repo.run("accept", "one")
    repo.land()
    assert repo.git("log", "--format=%P %B", f"{before}..") == f"{before} Do one\n\n{SIGNATURE}\n\n"
    assert repo.git("branch").split() == ["*", "main"] and repo.findings() == []


def test_each_check_starts_from_a_fresh_setup_with_ports_and_leaves_no_process(repo):
    repo.write(repo.root / ".env", "KEY=1\n")
    setup = {"copy": [".env"], "setup": ["mkdir build", "echo $TEAM_PORT > build/port"]}
    check = [
        "sleep 600 &",
        'test "$TEAM_PORT" -eq "$(cat build/port)"',
        "test -e .env",
        "! ls bad*",
    ]
    repo.declare(setup, {"check": check})
    repo.queue("good")
    repo.queue("bad")
    repo.land()
    assert repo.states == {"good": "landed", "bad": "blocked"} and repo.box.processes() == []


def test_a_check_that_never_ends_is_red(repo):
    repo.declare(landing={"check": ["if test -e slow; then sleep 600; fi"], "timeout": "1s"})
    repo.queue("slow")
    repo.land()
    assert "does not end within 1s" in repo["slow"].cause


def test_a_branch_waits_for_its_prerequisite_to_land(repo):
    repo.branch("first", {"first": "1\n"})
    repo.add("first", branch="first")
    repo.queue("second", after=["first"])
    assert repo.land().changed == []
    repo.run("accept", "first")
    assert [task.name for task in repo.land().changed] == ["first", "second"]


def during_the_check(repo, action):
    gate = repo.box.base / "gate"
    check = f"git rev-parse HEAD >> {repo.check_log}; until test -e {gate}; do sleep 0.02; done"
    repo.declare(landing={"check": [check]})
    with ThreadPoolExecutor() as pool:
        landing = pool.submit(repo.land)
        try:
            wait_for(lambda: repo.checked)
            action()
        finally:
            gate.touch()
    return landing.result()


def test_a_commit_of_the_owners_during_the_check_is_checked_too_and_the_audit_is_clean(repo):
    def commit():
        assert repo.findings() == []
        repo.commit(repo.root, "owners")

    repo.queue("one")
    during_the_check(repo, commit)
    assert repo.files() == {"one", "owners"} and repo.checked[1:] == [repo.tip()]


def test_a_commit_that_the_owner_resets_away_during_the_check_stays_away(repo):
    repo.queue("one")
    repo.commit(repo.root, "regretted")
    during_the_check(repo, lambda: repo.git("reset", "-q", "--hard", "HEAD~"))
    assert repo.files() == {"one"}


def test_a_branch_that_the_owner_switches_to_does_not_move(repo):
    repo.queue("one")
    during_the_check(repo, lambda: repo.git("switch", "-q", "-c", "mine"))
    assert (repo.files(), repo.files("mine")) == ({"one"}, set())
    assert repo.git("status", "--porcelain") == ""


def test_a_task_that_is_dropped_during_the_check_does_not_land(repo):
    repo.queue("one")
    repo.queue("two")
    during_the_check(repo, lambda: repo.run("drop", "one"))
    assert repo.files() == {"two"} and repo.checked[-1] == repo.tip()


def test_a_check_that_is_ended_because_we_exit_blames_no_task(repo):
    repo.declare(
        landing={"check": [f"test -e one || exit 0; echo x > {repo.check_log}; sleep 600"]}
    )
    repo.queue("one")
    watched = Queue()
    with ThreadPoolExecutor() as pool:
        step = pool.submit(watched.step, repo.project)
        wait_for(lambda: repo.checked)
        watched.stop()
        wait_for(lambda: programs.end_all() or step.done())  # it may run before it is known
    assert step.result() == ([], None, False) and repo.states == {"one": "queued"}
    assert repo.findings() == []


def test_the_queue_waits_out_a_rebase_of_the_base(repo):
    repo.queue("one")
    repo.commit(repo.root, "owners")
    subprocess.run(["git", "rebase", "-q", "--exec", "false", "HEAD~"], capture_output=True)
    assert f"a rebase is in progress in {repo.root}" in repo.land().waits
    repo.git("rebase", "--abort")
    repo.land()
    assert repo.files() == {"one", "owners"}


def test_the_base_follows_in_a_linked_checkout(repo):
    repo.git("switch", "-q", "-c", "mine")
    repo.git("worktree", "add", "-q", other := repo.box.home / "Code/other", "main")
    repo.queue("one")
    repo.land()
    assert (other / "one").exists() and repo.git("status", "--porcelain", cwd=other) == ""


def test_the_audit_proves_a_landing_through_a_rebase_and_finds_one_that_was_undone(repo):
    before = repo.tip()
    repo.queue("one")
    repo.land()
    repo.branch("upstream", {"theirs": "x\n"}, before)
    repo.git("rebase", "-q", "upstream")
    assert repo.findings() == []
    repo.git("reset", "-q", "--hard", "upstream")
    assert repo.findings() == [("unproved-landing", "task:one")]


def test_a_task_and_the_one_that_waits_for_it_are_both_merged_by_hand(repo):
    for name, after in (("first", []), ("second", ["first"])):
        repo.branch(name, {name: "x\n"})
        repo.add(name, branch=name, after=after, seat="alice")
    assert repo.run("reject", "second", why=["no"]).task.state == "waiting"
    repo.git("merge", "-q", "--no-edit", "first", "second")
    for _ in range(2):
        Queue().step(repo.project)
    assert repo.states == {"first": "landed", "second": "landed"}


@pytest.mark.parametrize("check", [[], ["true"]])
def test_a_commit_that_cannot_be_checked_out_holds_up_no_other(repo, check):
    repo.declare(landing={"check": check})
    repo.queue("odd", {"README.md": "changed\n", "n" * 300: "x\n"})
    repo.queue("sound")
    assert repo.land().waits is None and repo.git("status", "--porcelain") == ""
    assert repo.states == {"odd": "blocked", "sound": "landed"}
    assert "can't be checked out" in repo["odd"].cause


def test_a_base_that_was_red_by_chance_is_checked_again_after_a_while(repo, monkeypatch):
    service = repo.box.base / "service"
    repo.declare(landing={"check": [f"test -e {service}"]})
    repo.queue("one")
    monkeypatch.setattr(queue, "_SHORTEST_PAUSE", 0)
    monkeypatch.setattr(trial, "_RED_BASE_SECONDS", 0, raising=False)
    watched = Queue()
    assert "red by itself" in watched.step(repo.project).waits
    service.touch()
    watched.step(repo.project)
    assert repo["one"].state == "landed"


def test_another_base_signing_and_an_identity_that_comes_from_the_environment(repo, monkeypatch):
    repo.git("branch", "-m", "release/trunk")
    repo.declare({"base": "release/trunk"})
    repo.finish("one", {"one": "1\n"})
    repo.run("accept", "one")
    for key, value in (("commit.gpgSign", "true"), ("user.useConfigOnly", "true")):
        repo.git("config", key, value)
    (repo.box.home / ".gitconfig").unlink(missing_ok=True)
    for who in ("AUTHOR", "COMMITTER"):
        for part in ("NAME", "EMAIL"):
            monkeypatch.delenv(f"GIT_{who}_{part}", raising=False)
    assert "git config --global user.name" in repo.land().waits
    monkeypatch.setenv("GIT_CONFIG_COUNT", "2")
    for number, (key, value) in enumerate((("user.name", "Zoë"), ("user.email", "z@example.com"))):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
    repo.land()
    assert repo.git("log", "-1", "--format=%an: %s") == "Zoë: Merge one: Do one\n"


def test_down_finishes_a_removal_that_ended_with_the_watch(repo, monkeypatch):
    def end_the_watch(*_, **__):
        raise KeyboardInterrupt

    repo.finish("one", {"one": "1\n"})
    repo.run("accept", "one")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("team.worktrees.removal.remove", end_the_watch)
        repo.land()
    assert repo.states == {"one": "landed"} and repo.folder("one").exists()
    assert repo.box.team("down").code == 0
    assert not repo.folder("one").exists() and repo.findings() == []


def test_down_does_not_load_the_queue_for_an_open_task(repo):
    repo.finish("one", {"one": "1\n"})
    imported = repo.box.team("-X", "importtime", "-m", "team", "down", program="python")
    assert imported.code == 0 and "team.tasks.board" in imported.err
    assert "team.landing" not in imported.err
