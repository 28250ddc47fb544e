import os
import signal

import psutil

from team.store import locks
from tests.support.mail import kill_watch
from tests.support.sandbox import practice_seat, wait_for
from tests.support.seats import bring_to, crash


def differences(box):
    return [(d["what"], d["repair"]) for d in box.team("status", "--json").json["differences"]]


def test_a_healthy_team_has_no_difference(box):
    box.up("a", practice_seat("bee", parked=True), practice_seat("c", stopped=True))
    assert box.team("status").session == (
        'team beacon, session "beacon"\n'
        "  a    idle          Practice 1  %1\n"
        "  bee  idle, parked  Practice 1  %2\n"
        "  c    stopped       Practice 1  -\n"
        "0 difference(s)\n"
        "exit 0\n"
    )
    document = box.team("status", "--json").json
    assert document["schema"] == {"name": "team.status", "version": 1}
    assert document["multiplexer"]["name"] == "tmux" and document["notice"] is None
    assert [row["reading"] for row in document["rows"]] == ["idle", "idle", None]


def test_a_team_that_is_down_is_told_to_go_up(box):
    box.declare("a")
    assert differences(box) == [("a is in the file and is not running", "team up")]
    assert box.team("status").code == 1


def test_each_difference_names_its_repair(box):
    box.up("a", "b", "c")
    bring_to(box, "a", "unsent", "delete the", enter=False)
    crash(box, "b")
    box.tmux("kill-pane", "-t", box.record("c")["pane"])
    assert differences(box) == [
        (
            "a holds text in its input box that was never sent",
            "the owner clears or sends it: team attach a",
        ),
        ("b: its pane has no CLI in it", "team up"),
        ("c is in the file and is not running", "team add c"),
    ]
    assert box.team("status", "--json").json["rows"][0]["state"] == "idle (unsent text)"


def test_an_edit_comes_first_and_changes_nothing_until_it_is_approved(box):
    box.up("a", "b", limits={"seats": 5})
    box.write(box.file.read_text().replace("name: b", "name: c") + "session: elsewhere\n")
    assert differences(box) == [
        (
            "the file differs from the approved one: `session` changed;"
            " seat c is not in the approved file",
            "team approve",
        ),
    ]


def test_a_protected_checkout_off_its_base_and_a_dead_watch(box):
    box.up("a", workspace={"mode": "shared", "base": "main"})
    box.git("switch", "-qc", "other")
    kill_watch(box)
    wait_for(lambda: len(differences(box)) == 2)
    assert differences(box) == [
        ('the protected checkout "." is on "other", not on "main"', "git -C . switch main"),
        ("the watch has ended", "team watch --session beacon"),
    ]
    assert box.team("up").out == "a: already ready; left as it is\nwatch: started\n"

    box.git("branch", "--move", "main", "trunk")
    ((_, repair),) = differences(box)
    assert repair == "there is no such branch: correct `workspace.base`, then run `team approve`"


def test_a_respawned_pane_is_not_the_seat(box):
    box.up("a")
    box.tmux("respawn-pane", "-k", "-t", box.record("a")["pane"], "sleep", "600")
    assert box.team("status", "--json").json["rows"][0]["state"] == "restored, not launched by team"
    assert "did not launch" in box.team("down").out


def test_a_server_that_hangs_is_not_taken_for_absent(box):
    box.up("a")
    psutil.Process(int(box.tmux("display", "-p", "#{pid}"))).send_signal(signal.SIGSTOP)
    result = box.team("status")
    assert result.code == 2 and "tmux did not answer" in result.err


def test_peek_saves_what_screen_reads_again(box):
    box.up("a")
    bring_to(box, "a", "permission", "ask")
    peek = box.team("peek", "a", "--save", "seen.ansi", "--json").json
    assert (peek["reading"], peek["cli"]) == ("permission", "practice") and "ask" in peek["text"]
    assert (
        box.team("screen", "--cli", "practice", "seen.ansi", "--json").json["rule"] == peek["rule"]
    )
    assert box.team("peek", "aa").session == (
        'team peek: there is no seat "aa" in this team; did you mean "a"?\nexit 1\n'
    )


def test_a_seat_with_the_placeholder_version_shows_its_display_and_is_no_difference(box):
    box.up(practice_seat("a", version="0"))
    status = box.team("status", "--json").json
    assert (status["rows"][0]["model"], status["differences"]) == ("Practice 0", [])


def test_advice_on_another_session_names_that_session(box):
    box.declare("a")
    (found,) = box.team("status", "--session", "night", "--json").json["differences"]
    assert found["repair"] == "team up --session night"
    assert "repair: team up --session night\n" in box.team("peek", "a", "--session", "night").err
    assert "repair: team up\n" in box.team("peek", "a", "--session", "beacon").err


def test_text_that_team_is_typing_is_no_draft(fake):
    fake.up("a", "b")
    fake.type_into("b", "half a mess", enter=False)
    with locks.hold(locks.keyboard_lock(fake.place, "beacon", "b"), "b"):
        status = fake.team("status")
        assert status.code == 0 and "unsent" not in status.out
        assert "never sent" not in fake.team().out
    assert "never sent" in fake.team("status").out and "never sent" in fake.team().out


def test_text_that_is_sent_while_status_looks_is_no_draft(fake):
    fake.up("a", "b")
    fake.type_into("b", "a message", enter=False)
    typing = locks.try_lock(locks.keyboard_lock(fake.place, "beacon", "b"))
    fake.clock.after(0.3, lambda: (fake.type_into("b", ""), os.close(typing)))
    assert differences(fake) == []
