"""Every command on a seat of another host, through a stand-in `ssh` and through a real one."""

import json
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from os.path import realpath

import pytest

from tests.support import herdr_double
from tests.support.mail import bodies, journal, kill_watch, recording_seat
from tests.support.own_terminal import OwnTerminal
from tests.support.sandbox import BIN, practice_seat, wait_for
from tests.support.seats import environment_of, errand_seat, inside
from tests.support.ssh_stand_in import StandInHost
from tests.support.tasks import TASK_TEAM
from tests.support.traces import holding

HOSTS = {"big": {"ssh": "big"}}
CLONE = ".local/state/team/clones/beacon"


@pytest.fixture
def big(box):
    return StandInHost(box, "big")


@pytest.fixture(params=["stand-in", pytest.param("sshd", marks=pytest.mark.slow)])
def any_big(request, box):
    if request.param == "sshd":
        return request.getfixturevalue("lab").add("big")
    return StandInHost(box, "big")


def team_in(box, seat, *words):
    """The `team` that the seat finds on its PATH."""
    return inside(box, seat, *words, program="team")


def findings(box):
    return box.team("audit", "--json").json["findings"]


def test_a_host_without_git_is_named_before_anything_starts(box, big):
    (big.home / "bin").mkdir()
    for name in ("sh", "tmux", "python3", "team-practice"):
        (big.home / "bin" / name).symlink_to(realpath(shutil.which(name, path=box.env["PATH"])))
    (big.home / ".profile").write_text("PATH=$HOME/bin\n")
    box.program("ssh", re.sub(r"PATH=\S+", f"PATH={big.home}/bin", (box.bin / "ssh").read_text()))
    box.declare("a", practice_seat("b", host="big"), hosts=HOSTS)
    for verb in ("doctor", "up"):
        assert "on big: install `git`: it is not on the PATH" in box.team(verb).session
    assert box.reading("a") is None


def test_a_link_that_ends_under_attach_leaves_the_terminal_as_it_was(box, big):
    box.up("a", practice_seat("b", host="big"), hosts=HOSTS)
    cut = "[ $1 = -t ] && printf '\\033[?1049h' && exit 255\nwhile"
    box.program("ssh", (box.bin / "ssh").read_text().replace("while", cut, 1))
    terminal = OwnTerminal(box, "echo earlier output; team attach b; echo exit $?")
    terminal.shows("exit 1")
    assert "earlier output" in terminal.text


def test_a_new_folder_gets_its_edits_back_though_the_base_has_moved(box, big):
    box.up("a", practice_seat("b", host="big"), hosts=HOSTS)
    (edited := big.home / CLONE / "seats/b/half").write_text("done\n")
    assert box.team("down").code == 0
    shutil.rmtree(big.home / CLONE)
    box.git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
    box.up()
    assert edited.read_text() == "done\n"


def test_a_far_seats_whole_life(box, any_big):
    far = recording_seat(box, "b", host="big")
    box.declare("a", far, practice_seat("c", host="big", stopped=True), hosts=HOSTS)
    assert "On this machine: a.\nOn big (ssh big): b, c.\n" in box.team("approve", "--show").out
    doctor = box.team("doctor")
    assert doctor.code == 0 and "on big: tmux" in doctor.out, doctor.session
    assert "on big, in a clone" in box.team("up", "--dry-run").out
    assert not (any_big.home / CLONE).exists()
    assert "b: ready" in box.up().out
    (start,) = journal(box, "b", "start")
    assert start["folder"] == f"{any_big.home}/{CLONE}/seats/b"
    assert str(box.home) not in json.dumps(start)
    assert box.team("send", "b", "hello").out == "b: delivered\n"
    assert "hello" in box.team("peek", "b").out
    assert box.team("wait", "b").out == "b: free\n"
    status = box.team("status", "--json")
    assert status.code == 0 and status.json["rows"][1]["reading"] == "idle", status.session
    assert [row.get("host") for row in status.json["rows"]] == [None, "big", "big"]
    assert "%1 on big\n" in box.team("status").out
    assert [seat["name"] for seat in box.team("top", "--json").json["seats"]][:2] == ["a", "b"]
    assert box.team("usage").code == 0

    terminal = OwnTerminal(box, "team attach b; echo exit $?")
    terminal.shows("hello")
    terminal.press("C-u", "C-b", "d")  # in one piece, as after a stall of the link
    terminal.shows("exit 0")

    assert box.team("restart", "b").code == 0
    assert len(journal(box, "b", "start")) == 2
    assert "c: ready" in box.team("add", "c").out
    assert box.team("remove", "c").code == 0
    down = box.team("down")
    assert down.code == 0 and "session beacon on big: stopped and cleared" in down.out, down.session
    assert findings(box) == []
    assert not list((any_big.home / ".local/state/team/run").glob("*.sock"))


def test_a_far_seat_gets_its_hosts_variables_and_only_the_named_ones_of_the_owner(box, big):
    with open(big.home / ".profile", "a") as profile:
        profile.write("echo Welcome; export EDITOR=ed OWN_KEY=there UNNAMED_KEY=hush\n")
    box.env |= {"EDITOR": "vi", "PAGER": "less", "A_KEY": "sk-of-the-owner"}
    box.up("a", errand_seat(box, "b", host="big", env=["A_KEY", "OWN_KEY"]), hosts=HOSTS)
    given = environment_of(box, "b")
    wanted = {"HOME": str(big.home), "EDITOR": "ed", "A_KEY": "sk-of-the-owner", "OWN_KEY": "there"}
    assert wanted.items() <= given.items() and not given.keys() & {"PAGER", "UNNAMED_KEY"}
    assert "sk-of-the-owner" not in str(box.command_lines())
    assert holding(big.home, "sk-of-the-owner") == []

    (box.base / "long.txt").write_text("word " * 30_000)
    assert box.team("send", "b", "--file", box.base / "long.txt").out == "b: delivered\n"
    (drop,) = (big.home / CLONE / "seats/b/.agents/send-drops").glob("*.txt")
    assert drop.read_text().count("word") == 30_000


def test_a_far_seats_tools_come_back_as_that_seat_and_no_more(box, any_big):
    box.up(recording_seat(box, "a"), errand_seat(box, "b", host="big"), "c", hosts=HOSTS)
    (any_big.home / "note.txt").write_text("héllo from afar\n")
    assert team_in(box, "b", "send", "a", "--file", any_big.home / "note.txt").code == 0
    wait_for(lambda: bodies(box, "a") == ["héllo from afar"])
    assert "Message from b " in journal(box, "a", "prompt")[0]["text"]
    assert "Usage: team send" in team_in(box, "b", "send", "--help").out
    for words, refusal in {
        "send c hi": "writes only to a lead",
        "down": "this call is b",
        "approve": "can't run `approve`",
        "top": "can't run `top`",
        "status --session other": "can't give --session",
        f"status --file {box.file}": "can't give --file",
        f"peek a --save {box.home}/saved": "can't give --save",
    }.items():
        result = team_in(box, "b", *words.split())
        assert result.code == 1 and refusal in result.session, result.session

    calls = [("status", {}), ("remove", {"name": "c"}), ("send", {"seat": "a", "file": "/etc/x"})]
    lines = [
        json.dumps({"id": at, "method": "tools/call", "params": {"name": name, "arguments": given}})
        for at, (name, given) in enumerate(calls)
    ]
    served = inside(
        box, "b", "-c", 'echo "$0" | team mcp --rank coordinator', "\n".join(lines), program="sh"
    )
    results = {each["id"]: each["result"] for each in map(json.loads, served.out.splitlines())}
    status, removal, sending = (json.loads(results[at]["content"][0]["text"]) for at in range(3))
    assert [row["name"] for row in status["rows"]] == ["a", "b", "c"]
    assert "this call is b" in removal["error"]["message"]
    assert 'unknown input "file"' in sending["error"]["message"]


@pytest.mark.slow
def test_a_far_lead_leads_but_runs_nothing_among_the_owners_files(box, big):
    box.up(errand_seat(box, "a", host="big"), "b", hosts=HOSTS)
    assert team_in(box, "a", "restart", "b").code == 0
    assert "restart [a]" in team_in(box, "a", "log").out
    assert "can't run `delegate`" in team_in(box, "a", "delegate", "--like", "b", "hi").err
    until = ("add", "--temporary", "--like", "b", "--until", "result:x")
    assert "a file on the owner's machine" in team_in(box, "a", *until).err
    assert "runs on another machine" in box.team("delegate", "--like", "a", "hi").err
    (relay,) = big.home.glob(".local/state/team/bin/*/team")
    assert "only a seat's own pane" in box.team("status", program=relay).err


@pytest.mark.slow
def test_a_host_that_is_given_up_and_comes_back_has_only_leaks(box, big):
    box.up("a", errand_seat(box, "b", host="big"), hosts=HOSTS)
    assert "can't be given up" in box.team("settle", "big", "--why", "it answers").err
    kill_watch(box)
    big.refuse()
    assert box.reading("b") == "unreachable"
    (unseen,) = findings(box)
    assert "`team settle big --why TEXT`" in unseen["owner_command"]
    assert box.team("settle", "big", "--why", "it burnt").out.startswith("b: given up")
    audit = box.team("audit")
    assert audit.code == 0 and "the host big was given up; could not look" in audit.out

    box.declare("a", "b", hosts=HOSTS)
    box.up()
    big.refuse(None)
    box.declare("a", "b", practice_seat("c", host="big", stopped=True), hosts=HOSTS)
    assert "b (%1 on big) is left from a launch that was given up" in box.team("status").out
    assert "a pane that is no seat's" in team_in(box, "b", "send", "a", "hi").err
    assert "host" not in box.record("b")
    found = {each["classification"]: each for each in findings(box)}
    assert found.keys() == {"pane-outlived-stop", "stale-worktree"}
    assert "--kill" in (leak := found["pane-outlived-stop"])["owner_command"]
    assert "ended pid" in box.team("settle", leak["subject_id"], "--kill", "--why", "old").out
    assert box.team("down").code == 0
    assert [each["subject_id"] for each in findings(box)] == ["seats/b on big"]


@pytest.mark.slow
def test_a_task_of_a_host_that_is_given_up_goes_on_from_its_last_fetched_commit(box, big):
    lead, far = practice_seat("a", mode="shared"), practice_seat("b", host="big", mode="task")
    box.up(lead, far, hosts=HOSTS, **TASK_TEAM)
    box.team("task", "add", "One", "--brief", "Think it over.")
    wait_for(lambda: "from the task board delivered" in box.log, 90)
    box.git("commit", "--allow-empty", "-m", "Halfway", cwd=big.home / CLONE / "tasks/one")
    assert box.team("send", "b", "work 1").code == 0
    wait_for(lambda: "Halfway" in box.git("log", "--branches", "--format=%s"), 60)

    big.refuse()
    for far_end in big.far_ends(box):
        far_end.kill()
    wait_for(lambda: box.reading("b") == "unreachable")
    assert "working" in box.team("task", "show", "one").out
    settled = box.team("settle", "big", "--why", "it burnt")
    assert "one: ready, with the commits that were fetched" in settled.out, settled.session

    box.up(lead, practice_seat("c", mode="task"), hosts=HOSTS, **TASK_TEAM)
    wait_for(lambda: box.log.count("from the task board delivered") == 2, 90)
    assert box.git("log", "-1", "--format=%s", cwd=box.record("c")["start_cwd"]) == "Halfway\n"


@pytest.mark.slow
def test_a_host_whose_disk_refuses_a_launch_holds_up_no_other_seat(box, big):
    (big.home / ".local/state/team").mkdir(parents=True)
    (big.home / ".local/state/team/clones").write_text("no folder")
    box.declare(practice_seat("b", host="big"), "a", hosts=HOSTS)
    up = box.team("up")
    assert up.code == 1 and "a: ready" in up.out and f"b: big: {big.home}" in up.out, up.session


@pytest.mark.slow
def test_a_leak_on_a_host_is_found_after_down(box, any_big):
    box.up("a", errand_seat(box, "b", host="big"), hosts=HOSTS)
    serve = "import socket, time; s = socket.socket(socket.AF_UNIX); s.bind(''); time.sleep(600)"
    detach = 'setsid "$0" -c "$1" >/dev/null 2>&1 &'
    inside(box, "b", "-c", detach, sys.executable, serve, program="sh")
    assert "runs on, detached" in box.team("down").err
    (leak,) = findings(box)
    assert leak["classification"] == "process-outlived-stop"
    assert "still alive on big" in " ".join(leak["evidence_refs"])
    assert box.team("settle", leak["subject_id"], "--kill", "--why", "a leak").code == 0
    assert findings(box) == []


@pytest.mark.slow
def test_the_checks_of_a_launch_read_the_hosts_disk(box, big):
    box.program("only-here", "#!/bin/sh\n")
    (big.home / "bin").mkdir()
    (big.home / "bin/tmux").symlink_to(box.bin / "tmux")
    (big.home / ".profile").write_text("PATH=$HOME/bin:$PATH\n")
    box.declare("a", practice_seat("b", host="big", launch="only-here"), hosts=HOSTS)
    assert "b: its launch line starts `only-here`, which is not on" in box.team("doctor").out
    assert "b: left out: its launch line starts `only-here`" in box.team("up").out


def test_no_host_is_reached_before_it_is_approved(box, big):
    box.write("format: 2\nhosts: {big: {ssh: big}}\nseats: [{name: a, cli: practice, host: big}]\n")
    for verb in ("doctor", "status", "up", "audit", "down"):
        assert box.team(verb).code in (0, 1)
    assert big.logins == 0


@pytest.mark.slow
def test_an_edit_sends_no_value_to_a_host_and_approve_warns_of_a_host_in_use(box, big):
    box.program("claude", f'#!/bin/sh\necho "checked $A_KEY" >> {box.base}/checks\n')
    box.env["A_KEY"] = "sk-of-the-owner"
    box.up("a", practice_seat("b", host="big"), hosts=HOSTS)
    edited = practice_seat("c", cli="claude-code", launch="claude", host="big", env=["A_KEY"])
    box.write(f"{box.file.read_text()}- {json.dumps(edited)}\n".replace("ssh: big", "ssh: other"))
    assert "on big: claude-code: logged in" in box.team("doctor").out
    assert set((box.base / "checks").read_text().split()) == {"checked"}
    assert "seats were launched on big" in box.team("approve", "--show").err


def test_a_seats_own_ssh_login_is_not_the_owner_and_the_owners_still_is(box, lab):
    """The lab's host stands for the owner's machine, with the agent and its `ssh` on it."""
    machine, asks = lab.add("big"), f"{BIN}/team settle nothing --why none"
    ssh = ["/usr/bin/ssh", "-F", str(lab.config), "-tt", "big"]
    machine.run("git", "init", "-q")
    hides = f"exec env -u SSH_CONNECTION {asks}"
    script = 'AGENT_UNATTENDED=1 "$@" > said; while [ ! -e over ]; do sleep 0.05; done'
    seats = f"sh -c '{hides}'; while [ ! -e over ]; do sleep 0.05; done"
    with ThreadPoolExecutor() as pool:
        pool.submit(machine.run, "sh", "-c", script, "sh", *ssh, seats)
        try:
            said = machine.home / "said"
            wait_for(lambda: said.exists() and "team settle:" in said.read_text())
            owners = box.team(*ssh[1:], asks, program=ssh[0])
        finally:
            (machine.home / "over").touch()
    assert "its SSH login began with an agent's ssh" in said.read_text()
    assert "no team file" in owners.out, owners.session


@pytest.mark.slow
def test_a_cut_link_stops_nothing_and_the_tools_come_back_with_it(box, lab):
    big = lab.add("big")
    box.up(recording_seat(box, "a"), errand_seat(box, "b", host="big"), hosts=HOSTS)
    record = box.record("b")
    with big.cut_off():
        wait_for(lambda: box.reading("b") == "unreachable", 60)
        assert box.team("send", "--all", "hi").out == "a: delivered\nb: unreachable\n"
        assert box.team("restart", "b", "--abandon").code == 1
        assert "could not look" in box.team("audit").out
        failed = team_in(box, "b", "send", "a", "into the cut")
        assert failed.code == 2 and "owner's machine" in failed.err, failed.session
    wait_for(lambda: box.reading("b") == "idle", 60)
    assert team_in(box, "b", "send", "a", "healed").code == 0
    wait_for(lambda: "healed" in bodies(box, "a"))
    assert bodies(box, "a").count("into the cut") <= ("nothing was done" not in failed.err)
    assert box.record("b")["launch"] == record["launch"]


@pytest.mark.slow
def test_a_host_has_tmux_though_the_owner_has_herdr(box, big):
    herdr_double.install(box, grace=0)
    box.up("a", practice_seat("b", host="big"), hosts=HOSTS, multiplexer="herdr")
    assert box.team("status", "--json").json["multiplexer"]["name"] == "herdr"
    assert list(big.home.glob(".local/state/team/run/team-*.sock"))
    assert box.team("send", "b", "hello").out == "b: delivered\n"
    assert box.team("down").code == 0 and findings(box) == []
