import shutil
import socket

import pytest

from team.agents import profiles
from team.console import Console
from team.errors import Refused
from team.tasks import board, prompts, work
from team.worktrees import ports
from tests.support.tasks import SIGNATURE


def test_done_commits_what_is_left_signed_for_the_seat(repo):
    repo.add("one", brief="All about it")
    task, folder = repo.start()
    assert "Your task is one: Do one\n\nAll about it" in prompts.next_for(task, is_resumed=False)
    (folder / "README.md").unlink()
    for name in ("README.md/inner", "naïve\nname", ".env"):
        repo.write(folder / name, "x\n")
    task = repo.run("done", by="alice").task
    assert (task.state, task.head) == ("review", repo.tip("one"))
    assert repo.git("log", "-1", "--format=%B", "one") == f"Do one\n\n{SIGNATURE}\n\n"
    assert repo.git("status", "--porcelain", "--ignored", cwd=folder) == "!! .env\n"


def test_the_owner_hands_in_a_worktree_that_was_made_by_hand_for_its_seat(repo):
    repo.add("one")
    repo.write(repo.new("one", seat="bob") / "one", "1\n")
    assert repo.run("done", "one").task.authors == ("bob",)
    assert SIGNATURE in repo.git("log", "-1", "--format=%B", "one")


def test_done_applies_team_check_and_a_refusal_changes_nothing(repo):
    repo.add("one")
    folder = repo.start().folder
    unsigned = repo.commit(folder, "one")
    repo.write(folder / "left", "x\n")
    with pytest.raises(Refused, match="no signature") as refusal:
        repo.run("done", by="alice")
    assert SIGNATURE in refusal.value.repair and repo["one"].state == "working"
    assert (repo.tip("one"), repo.git("status", "--porcelain", cwd=folder)) == (
        unsigned,
        "?? left\n",
    )
    repo.git("commit", "-q", "--amend", "-m", f"One\n\n{SIGNATURE}", cwd=folder)
    assert repo.run("done", by="alice").task.state == "review"


def test_a_seat_need_not_sign_the_owners_commit_that_the_base_has_rewritten(repo):
    repo.commit(repo.root, "owners")
    repo.add("one")
    folder = repo.start().folder
    repo.git("commit", "-q", "--amend", "-m", "Say it better")
    with pytest.raises(Refused, match="changes nothing"):
        repo.run("done", by="alice")
    unsigned = repo.commit(folder, "one")
    with pytest.raises(Refused, match=unsigned[:7]):
        repo.run("done", by="alice")
    repo.git("reset", "-q", "HEAD~", cwd=folder)
    assert repo.run("done", by="alice").task.state == "review"


def test_done_says_how_to_leave_out_a_commit_that_the_owner_has_taken_back(repo):
    mistake = repo.commit(repo.root, "mistake")
    repo.add("one")
    repo.write((folder := repo.start().folder) / "one", "1\n")
    repo.git("reset", "-q", "--hard", "HEAD~")
    with pytest.raises(Refused, match=mistake[:7]) as refusal:
        repo.run("done", by="alice")
    repo.git(*refusal.value.repair.split("`")[1].split()[1:], cwd=folder)
    assert repo.files(repo.run("done", by="alice").task.head) == {"one"}


def test_done_runs_nothing_that_the_seat_could_have_set_up(repo):
    repo.add("one")
    folder, ran = repo.start().folder, repo.box.base / "ran"
    script = repo.box.program("planted", f'#!/bin/sh\necho "$0 $*" >> {ran}\ncat\n')
    repo.git("init", "-q", folder / "inner")
    repo.commit(folder / "inner", "file")
    repo.git("update-index", "--add", "inner", cwd=folder)
    repo.write(folder / "inner/.gitattributes", "* filter=inner\n")
    repo.write(folder / "inner/file", "edit\n")
    repo.git("config", "filter.inner.clean", script, cwd=folder / "inner")
    repo.write(folder / ".gitattributes", "* filter=own diff=own\nREADME.md filter=long\n")
    repo.write(folder / "README.md", "edit\n")
    (folder / "hooks").mkdir()
    for hook in ("pre-commit", "post-commit", "reference-transaction", "post-index-change"):
        for hooks in (folder / "hooks", repo.root / ".git/hooks"):
            (hooks / hook).symlink_to(script)
    shutil.copytree(repo.root / ".git", fake := repo.box.base / "fake.git", symlinks=True)
    (folder / ".git").write_text(f"gitdir: {fake}\n")
    settings = dict.fromkeys(("filter.own.clean", "filter.long.process", "core.fsmonitor"), script)
    settings |= dict.fromkeys(("gpg.program", "diff.own.textconv", "diff.external"), script)
    settings |= {"commit.gpgSign": "true", "filter.own.required": "true", "core.hooksPath": "hooks"}
    for key, value in settings.items():
        repo.git("config", key, value)
    repo.run("done", by="alice")
    assert "+edit" in repo.run("diff", "one").diff and repo.call("list").worktrees[0].ahead == 1
    assert not ran.exists()


def test_the_owners_own_filter_runs_and_a_file_that_needs_the_repositorys_is_refused(repo):
    repo.commit(repo.root, ".gitattributes", "*.big filter=large\n*.key filter=crypt\n")
    repo.git("config", "--global", "filter.large.clean", "tr a-z A-Z")
    repo.git("config", "filter.crypt.clean", "rev")
    with pytest.raises(Refused, match=r"a\.key needs this repository's filter crypt"):
        repo.finish("one", {"a.big": "big\n", "a.key": "secret\n"})
    (repo.folder("one") / "a.key").unlink()
    repo.run("done", by="alice")
    assert repo.git("show", "one:a.big") == "BIG\n"


def test_done_refuses_another_seat_another_branch_and_a_nested_repository(repo):
    repo.add("one")
    folder = repo.start().folder
    with pytest.raises(Refused, match="bob has no task"):
        repo.run("done", by="bob")
    with pytest.raises(Refused, match="only the owner or the seat at work"):
        repo.run("done", "one", by="lead")
    repo.git("init", "-q", folder / "inner")
    with pytest.raises(Refused, match="inner/ is a repository of its own"):
        repo.run("done", by="alice")
    repo.git("switch", "-q", "--detach", cwd=folder)
    with pytest.raises(Refused, match="not on the task's branch"):
        repo.run("done", by="alice")


def test_a_task_takes_no_branch_that_exists_and_its_lost_folder_is_made_again(repo):
    repo.git("branch", "one")
    repo.add("one")
    task, folder = repo.start()
    commit = repo.commit(folder, "work")
    shutil.rmtree(folder)
    assert task.branch == "one-2"
    assert repo.tip("HEAD", cwd=work.prepare(repo.project, task, Console()).folder) == commit


def test_a_failed_setup_is_run_again_and_none_runs_on_work_that_is_not_accepted(repo):
    mended = repo.box.base / "mended"
    repo.declare({"setup": [f"test -e {mended}", "mkdir build"]}, {"review": "reviewer"})
    repo.add("one")
    with pytest.raises(Refused, match="setup failed") as refusal:
        repo.start()
    board.block(repo.project.place, "watch", repo["one"], refusal.value.message)
    mended.touch()
    repo.run("retry", "one")
    assert (repo.start().folder / "build").exists()
    repo.branch("brought", {"file": "x\n"})
    repo.add("brought", branch="brought")
    folder = repo.start("rita").folder
    assert (folder / "file").exists() and not (folder / "build").exists()
    assert repo.findings() == []


def test_a_worktree_that_was_made_by_hand_is_adopted_and_gets_the_prerequisites(repo):
    repo.new("two")
    repo.queue("one")
    repo.add("two", after=["one"])
    repo.land()
    task, folder = repo.start()
    assert task.needs_base and (folder / "one").exists()


def test_each_worktree_keeps_a_block_of_free_ports_of_its_own(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        start = busy.getsockname()[1]
        monkeypatch.setattr(ports, "_FIRSTS", range(start, start + 1, ports.BLOCK))
        with pytest.raises(Refused, match="ports in a row"):
            ports.first_of(tmp_path)
    monkeypatch.setattr(ports, "_FIRSTS", range(20000, 20020, ports.BLOCK))
    monkeypatch.setattr(ports, "_is_free", lambda port: True)
    for name in "abc":
        (tmp_path / name).mkdir()
    first, second = ports.first_of(tmp_path / "a"), ports.first_of(tmp_path / "b")
    assert abs(first - second) == ports.BLOCK and ports.first_of(tmp_path / "a") == first
    (tmp_path / "b").rmdir()
    assert ports.first_of(tmp_path / "c") == second


def test_settings_count_as_edited_unless_they_are_the_owners_or_a_leftover(repo):
    repo.write(repo.root / ".claude/settings.local.json", "the owner's")
    files = {".claude/hooks/a.sh": "id", ".gitignore": "*.json\n*.lock\n", "other": "x"}
    task = repo.finish("one", files)
    folder = work.worktree_of(repo.project, task).folder
    pathspecs = profiles.load("claude-code").project_settings
    repo.write(folder / ".claude/settings.local.json", "the owner's")
    repo.write(folder / ".claude/scheduled_tasks.lock", "17")
    repo.write(folder / ".mcp.json", "")
    assert work.edited_among(repo.project, task, pathspecs) == [".claude/hooks/a.sh"]
    repo.write(folder / ".claude/settings.local.json", "the seat's")
    assert ".claude/settings.local.json" in work.edited_among(repo.project, task, pathspecs)
