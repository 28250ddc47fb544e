import os
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from team.host import processes, termination
from team.store import database, ledger
from team.store.facts import LaunchFact, StopFact, WorktreeFact
from team.store.paths import Place
from tests.support import damage, herdr_double
from tests.support.audits import DAEMON, assert_clean, follow_advice
from tests.support.real_clis import real_seat
from tests.support.repos import WORKSPACE, Repo
from tests.support.saga import findings, fingerprint
from tests.support.sandbox import practice_seat, wait_for
from tests.support.seats import crash


@pytest.fixture
def place(box, monkeypatch):
    monkeypatch.setenv("HOME", str(box.home))
    return Place(box.root, box.file)


def write_and_die(box, *facts):
    """Facts of a command that is no longer running."""
    script = """if True:
        import pathlib, pickle, sys
        from team.store import ledger, paths
        ledger.append(paths.Place(*[pathlib.Path.cwd()] * 2), pickle.load(sys.stdin.buffer))
    """
    command = [sys.executable, "-c", script]
    subprocess.run(command, input=pickle.dumps(facts), cwd=box.root, env=box.env, check=True)


def intent(launch, seat="ann"):
    return LaunchFact("intent", launch, "beacon", seat, "practice", "tmux")


def done(launch, **fields):
    return StopFact("done", launch, "exit", **fields)


def kill_cli(box, seat):
    process = processes.identify(box.record(seat)["launched"]["cli"][0])
    termination.send_signal([process], signal.SIGKILL)
    assert not processes.await_exit([process], 30)


def test_a_team_that_never_ran(box):
    box.declare("ann")
    before = fingerprint(box.home)
    assert box.team("audit").session == (
        """fleet doctor — fleet_doctor_report.v1
repo: beacon
complete: true

sources:
  git-repo         present          records=1 beacon
  git-worktrees    present          records=1 git worktree list
  team-ledger      absent           records=0 team-store:ledger
  team-panes       present          records=0 every session
  team-processes   present          records=0 recorded pids
  team-runs        absent           records=0 team-store:runs
  team-state       absent           records=0 team.state.json

findings:
  none

warnings:
  none

counts: sources=7 findings=0 evidence_errors=0
exit 0
"""
    )
    assert fingerprint(box.home) == before


def test_a_healthy_team_is_clean_running_or_stopped(box):
    box.up("ann", "bob")
    running = assert_clean(box)
    assert (running["schema"]["name"], running["report"]) == (
        "team.audit",
        "fleet_doctor_report.v1",
    )
    assert {s["kind"]: s["verdict"] for s in running["sources"]}["team-ledger"] == "verified"
    box.replace_state(None)
    assert_clean(box)
    assert box.team("down").code == 0
    before = fingerprint(box.home)
    assert assert_clean(box) == assert_clean(box)
    assert fingerprint(box.home) == before


def test_a_busy_team_gives_no_false_finding(box):
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees/beacon"]
    box.declare("ann", "bob", workspace=WORKSPACE, trust=trust)
    lines = ["up", "worktree new a", "restart bob", "delegate --like ann hi", "worktree remove a"]
    seen = []
    with ThreadPoolExecutor() as pool:
        work = pool.submit(lambda: [box.team(*line.split()) for line in [*lines, "down"]])
        while not work.done():
            seen += findings(box.team("audit", "--json").json)
    assert [result.session for result in work.result() if result.code] == []
    assert [finding for finding in seen if finding[0] != "source-changed"] == []
    assert_clean(box)


def test_a_seat_that_died(box):
    box.up("ann", "bob")
    kill_cli(box, "bob")
    subject = f"beacon/bob:{box.record('bob')['launch']}"
    assert findings(box.team("audit", "--json").json) == [("phantom-spawn-fact", subject)]
    assert follow_advice(box) == [("phantom-spawn-fact", "up")]


@pytest.mark.parametrize("is_state_lost", [False, True])
def test_a_temporary_seat_that_died(box, is_state_lost):
    box.up("ann")
    assert box.team("add", "--temporary", "--like", "ann", "--until", "result:out").code == 0
    kill_cli(box, "ann-tmp-1")
    if is_state_lost:
        box.replace_state(None)
    assert follow_advice(box) == [("phantom-spawn-fact", "remove")]


def test_a_killed_server(box):
    box.up("ann", "bob")
    server = processes.identify(int(box.tmux("display-message", "-p", "#{pid}")))
    box.tmux("kill-server")
    assert not processes.await_exit([server], 30)
    assert follow_advice(box) == [("phantom-spawn-fact", "up")]


def test_a_launch_that_never_got_a_pane(box):
    box.declare("ann")
    write_and_die(box, intent("lost"))
    assert follow_advice(box) == [("phantom-spawn-fact", "down")]


def test_a_launch_is_left_alone_until_its_command_dies(box):
    gate = box.base / "gate"
    waiting = f"until [ -e {gate} ]; do sleep 0.05; done"
    box.program("slow", f'#!/bin/sh\n{waiting}; exec team-practice "$@"')
    box.declare(practice_seat("ann", launch="slow"))
    up = box.start("up")
    wait_for(lambda: box.state_file.exists() and "pane" in str(box.state))
    assert "unjudged" in assert_clean(box)["warnings"][0]
    os.kill(up.pid, signal.SIGKILL)
    up.wait()
    gate.touch()
    assert follow_advice(box) == [("unsettled-spawn", "up")]


def test_a_pane_that_outlived_its_stop(box):
    box.up("ann")
    write_and_die(box, done(box.record("ann")["launch"]))
    assert len(findings(box.team("audit", "--json").json)) == 1
    assert follow_advice(box) == [("pane-outlived-stop", "down")]


def test_a_process_that_outlived_its_stop_but_not_a_stranger_with_its_pid(box):
    box.declare("ann")
    survivor = subprocess.Popen(["sleep", "600"], env=box.env)
    pid, stamp = processes.identify(survivor.pid)
    write_and_die(box, intent("old"), done("old", processes={pid: "an earlier process"}))
    assert_clean(box)
    write_and_die(box, intent("new"), done("new", processes={pid: stamp}))
    assert f"still alive: pid {pid}" in box.team("audit").out
    assert follow_advice(box) == [("process-outlived-stop", "settle")]
    assert (survivor.wait(30), assert_clean(box)["warnings"]) == (-signal.SIGTERM, [])


def test_a_process_is_not_a_removed_worktrees_for_the_name_of_its_tmux_folder(box):
    box.declare("ann")
    task = WorktreeFact("created", "tmp", "/gone", "tmp", "beacon")
    write_and_die(box, task, task._replace(event="removed"))
    assert box.team("audit", env={"TMUX_TMPDIR": str(box.base / "tmp")}).code == 0


def test_a_daemon_that_no_record_names_is_known_by_its_environment(box):
    box.program("daemon", f'#!/bin/sh\n{DAEMON}\nexec team-practice "$@"')
    box.up(practice_seat("ann", launch="daemon"))
    assert_clean(box)
    subject = f"beacon/ann:{box.record('ann')['launch']}"
    assert box.team("down").code == 0
    assert findings(box.team("audit", "--json").json) == [("process-outlived-stop", subject)]
    (daemon,) = (process for process in box.processes() if process.name() == "sleep")
    assert box.team("settle", subject, "--kill", "--why", "x").out == (
        f"ended pid {daemon.pid}\nsettled process-outlived-stop {subject}\n"
    )
    assert_clean(box)


def test_settling_by_subject_takes_the_finding_that_the_audit_shows(box):
    box.up("ann")
    launch = box.record("ann")["launch"]
    write_and_die(box, done(launch))
    settled = box.team("settle", f"beacon/ann:{launch}", "--why", "x", "--json")
    assert settled.json["classification"] == "pane-outlived-stop"


def test_a_running_seat_with_no_launch_fact(box, place):
    box.up("ann", "dropped")
    box.declare("ann")
    place.data_store().rename(box.base / "lost")
    assert follow_advice(box) == [
        ("observed-without-spawn-fact", verb) for verb in ("up", "remove")
    ]


def test_worktrees(box, place, monkeypatch):
    repo = Repo(box, monkeypatch, remote=False)
    for task in ("deleted", "fine", "half-removed"):
        assert box.team("worktree", "new", task).code == 0
    shutil.rmtree(repo.folder("deleted"))
    repo.git("worktree", "add", "-q", repo.folder("stray"))
    repo.git("worktree", "add", "-q", box.base / "elsewhere")
    (half,) = [each for each in ledger.open_worktrees(place) if each.task == "half-removed"]
    write_and_die(box, WorktreeFact("removing", half.task, half.path, half.branch, half.session))
    assert findings(box.team("audit", "--json").json) == [
        ("dangling-registry", "deleted"),
        ("stale-worktree", "stray"),
        ("unfinished-worktree", "half-removed"),
    ]
    assert [verb for _, verb in follow_advice(box)] == ["worktree"] * 3
    assert list(repo.records) == ["fine"]


def test_advice_works_with_an_unapproved_edit_and_with_a_dirty_worktree(box, monkeypatch):
    repo = Repo(box, monkeypatch, remote=False)
    repo.git("worktree", "add", "-q", repo.folder("stray"))
    (repo.folder("stray") / "notes.txt").write_text("unsaved work")
    box.up()
    crash(box, next(iter(box.state["sessions"]["beacon"]["seats"])))
    box.write(box.file.read_text() + "env: [EXTRA]\n")
    dirty, dead = box.team("audit", "--json").json["findings"]
    assert "would refuse" in dirty["evidence_refs"][-1] and dead["owner_command"] == "team approve"
    box.approve()
    assert follow_advice(box) == [("stale-worktree", "settle"), ("phantom-spawn-fact", "up")]
    assert (repo.folder("stray") / "notes.txt").exists()


def test_folders_that_worktree_remove_would_refuse_are_for_the_owner(box, monkeypatch):
    repo = Repo(box, monkeypatch, remote=False)
    assert box.team("worktree", "new", "orphan").code == 0
    shutil.rmtree(box.root / ".git/worktrees/orphan")
    repo.git("worktree", "add", "-q", "--detach", repo.folder("odd name"))
    repo.git("init", "-q", repo.folder("another-project"))
    repo.folder("plain").mkdir()
    assert follow_advice(box) == [
        ("ownership-drift", "settle"),
        ("stale-worktree", "settle"),
        ("stale-worktree", "settle"),
    ]


def test_a_settlement_does_not_cover_the_next_worktree_of_that_name(box, monkeypatch):
    repo = Repo(box, monkeypatch, remote=False)
    for _ in range(2):
        assert box.team("worktree", "new", "fix").code == 0
        shutil.rmtree(repo.folder("fix"))
        assert findings(box.team("audit", "--json").json) == [("dangling-registry", "fix")]
        assert box.team("settle", "fix", "--why", "x").code == 0
        assert_clean(box)
        assert box.team("worktree", "remove", "fix").code == 0
        repo.git("branch", "-D", "fix")


@pytest.mark.parametrize("injure", [damage.cut_short, damage.flip_a_bit, damage.replace_with_fifo])
def test_a_broken_ledger_blocks_nothing_and_a_new_chain_knows_the_running_seats(box, place, injure):
    box.up("ann")
    injure(ledger.folder_of(place) / "00000001.jsonl", 300)
    assert box.team("audit").code == 2
    assert box.team("restart", "ann").code == 0
    assert [verb for _, verb in follow_advice(box)] == ["settle"]
    kill_cli(box, "ann")
    assert box.team("audit").code == 1


@pytest.mark.parametrize("injure", [damage.flip_a_bit, damage.delete, damage.replace_with_fifo])
def test_a_damaged_database(box, place, injure):
    box.declare("ann")
    write_and_die(box, intent("a"), done("a"))
    injure(database.path_of(place), 0)
    assert [verb for _, verb in follow_advice(box)] == ["settle"]


def test_a_cap_that_no_option_raises_can_be_settled(box):
    box.declare("ann")
    box.state_file.write_text("[" * 200)
    assert follow_advice(box) == [("cap-exceeded", "settle")]
    for name in "abc":
        (box.root / ".git/saga-outcomes" / name).mkdir(parents=True)
    assert "owner: team audit --max-records 20\n" in box.team("audit", "--max-records", 2).out


def test_a_damaged_state_is_set_aside(box):
    box.declare("ann")
    box.state_file.write_text('{"format": 1, "sessions": {}}', "utf-8-sig")
    assert_clean(box)
    box.replace_state('{"format": 1, "sess')
    assert follow_advice(box) == [("malformed-json", "settle")]
    assert [p.read_text() for p in box.file.parent.glob("*.damaged-*")] == ['{"format": 1, "sess']


def test_a_silent_multiplexer_is_not_taken_for_a_stopped_team(box):
    box.up("ann")
    box.program("tmux", "#!/bin/sh\necho nonsense")
    result = box.team("audit", "--json")
    assert (result.code, findings(result.json)) == (2, [("config-error", "tmux")])
    assert "settling that would hide" in box.team("settle", "tmux", "--why", "x").err


def test_sagas_stores_are_audited_too_and_never_written(box):
    box.declare("ann")
    (box.root / ".saga-worktrees/ship/old").mkdir(parents=True)
    assert "saga's own repair: /outcome status" in box.team("audit").out
    before = fingerprint(box.root / ".saga-worktrees")
    assert follow_advice(box) == [("stale-worktree", "settle")]
    assert assert_clean(box)["warnings"] == ["settled: stale-worktree ship/old"]
    assert fingerprint(box.root / ".saga-worktrees") == before


def test_a_source_that_was_settled_unread_is_named_in_every_report(box):
    box.declare("ann")
    (box.root / ".git/saga-run-facts").touch()
    assert follow_advice(box) == [("unsafe-path", "settle")]
    assert assert_clean(box)["warnings"][0].startswith("run-facts: still unread")


def test_on_herdr(box):
    stand_in = Path(__file__).parents[1] / "fixtures/herdr/claude.py"
    box.program("claude", f"#!{sys.executable} -IS\n{stand_in.read_text()}")
    herdr_double.install(box, max(herdr_double.VERSIONS), grace=0)
    box.up(real_seat("ann", "claude-code", model="Claude Opus"), multiplexer="herdr")
    assert_clean(box)
    kill_cli(box, "ann")
    assert follow_advice(box) == [("phantom-spawn-fact", "up")]
    assert box.team("down").code == 0
    assert_clean(box)
