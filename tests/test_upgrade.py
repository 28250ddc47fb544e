"""What release 0.1.0 stored opens whole, and a team that it started is taken over."""

import shutil
import subprocess

import pytest

from team.lifecycle import conversations
from team.store.paths import Place
from tests.support import first_release
from tests.support.audits import assert_clean
from tests.support.mail import bodies, make_busy, make_free, recording_seat, states, watch_process
from tests.support.sandbox import wait_for


@pytest.fixture
def old_home():
    if first_release.BASE.resolve() != first_release.BASE:
        pytest.skip("the home is bound to a path in /tmp, which is a link here")
    with first_release.box_at_its_path() as box:
        shutil.rmtree(box.home)
        unpack = ["tar", "-xzpf", first_release.HOME, "--no-same-owner", "-C", box.base]
        subprocess.run(unpack, check=True)
        yield box


def test_its_home_opens_whole(old_home, monkeypatch):
    box = old_home
    monkeypatch.setenv("HOME", str(box.home))
    mail = {"it arrived": "delivered", "it is queued": "queued"}
    mail |= {"it is held": "held", "it went ahead": "delivered"}
    assert states(box) == mail
    talks = conversations.latest(Place(box.root, box.file), "beacon")
    assert (sorted(talks), talks["a"].id) == (["a", "b", "c"], first_release.CONVERSATION)
    status = box.team("status", "--json").json
    assert [(row["name"], row["stored"]) for row in status["rows"]] == [(s, "ready") for s in "abc"]
    assert "team approve" not in str(status)
    assert "fix" in box.team("worktree", "list").out
    (segment,) = box.home.glob(".local/state/team/*/ledger/*.jsonl")
    facts = segment.read_bytes()

    box.up()
    assert box.team("inbox", "--release", "b", "--release", "c").code == 0
    wait_for(lambda: states(box) == dict.fromkeys(mail, "delivered"))
    assert box.team("down", "--wait").out.endswith("session beacon: stopped and cleared\n")
    assert_clean(box)
    assert segment.read_bytes().startswith(facts) and segment.stat().st_size > len(facts)
    assert (box.home / "Code/trees/fix/draft.txt").read_text() == "unsaved work\n"


def test_its_approval_stands_for_the_default_landing_and_for_no_other(old_home):
    box = old_home
    box.git("switch", "-q", "-c", "work")
    (box.root / "work").write_text("done\n")
    box.git("add", "work")
    box.git("commit", "-qm", "Work")
    box.git("switch", "-q", "main")
    box.write(box.file.read_text() + "landing: {review: none, check: [touch ~/ran]}\n")
    assert box.team("task", "add", "Work", "--branch", "work", "--json").json["state"] == "review"
    assert "`landing` changed" in box.team("status").session
    assert box.team("task", "accept", "work").code == box.team("land").code == 0
    assert (box.root / "work").exists() and not (box.home / "ran").exists()


@pytest.mark.skipif(not first_release.is_in_history(), reason="needs the git history of 0.1.0")
def test_its_running_team_is_taken_over(box):
    python = first_release.install(box)
    with first_release.running_it(box, python):
        box.up("a", recording_seat(box, "b"))
        make_busy(box, "b")
        assert box.team("send", "b", "from before").out == "b: queued\n"
    old_watch = watch_process(box)
    assert old_watch.cmdline()[0] == str(python)

    assert f"+ kill {old_watch.pid}\n" in box.team("up", "--dry-run").out
    kept = "a: already ready; left as it is\nb: already ready; left as it is\n"
    assert box.up().out == f"{kept}watch: replaced\n"
    assert old_watch not in box.processes() and watch_process(box).cmdline()[0] != str(python)
    assert box.up().out == kept

    def outdated():
        found = box.team("status", "--json").json["differences"]
        return [each["repair"] for each in found if "earlier version" in each["what"]]

    assert [repair.split()[:3] for repair in outdated()] == [["team", "restart", s] for s in "ab"]
    assert box.team("send", "b", "from after").out == "b: queued\n"
    make_free(box, "b")
    wait_for(lambda: bodies(box, "b") == ["from before", "from after"])
    assert box.team("wait", "a").code == 0
    assert box.team(*outdated()[0].split()[1:]).code == 0
    assert len(outdated()) == 1

    assert box.team("down", "--wait").session == (
        "a: stopped\nb: stopped\nwatch: stopped\nsession beacon: stopped and cleared\nexit 0\n"
    )
    wait_for(lambda: not box.processes())
    assert_clean(box)
