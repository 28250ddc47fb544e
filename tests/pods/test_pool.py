"""Commands on pod seats, with the stand-in for kubectl."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from team.host import connect
from team.host.address import Kubernetes
from team.host.far.proxy import FarHost
from team.host.multiplexer import Absent, Unreachable
from team.host.pods.kubectl import Kubectl
from team.host.pods.route import PodRoute
from team.host.protocol import Process, Target, Tree
from team.store.paths import Place
from tests.support.kubectl_stand_in import HOST, RUNNING, restarted, waiting
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

CLUSTER = Kubernetes(**HOST["kubernetes"])
NO_IMAGE = waiting("ErrImagePull", "not found")
NO_START = restarted("StartError", 128, {"waiting": {"reason": "CrashLoopBackOff"}})


@pytest.fixture
def reach(box, pool, monkeypatch):
    """Gives a seat's pod as a host of this process."""
    monkeypatch.setenv("PATH", box.env["PATH"])
    monkeypatch.setattr("team.host.pods.seat_pod._STUCK_SECONDS", 0)

    def reach(seat, **changes):
        addresses = {"pool": CLUSTER._replace(**changes)}
        return connect.reach(f"pool/{seat}", Place(box.root, box.file), "beacon", "tmux", addresses)

    return reach


def stuck(pool, host, status=NO_IMAGE):
    pool.set(status=status)
    with pytest.raises(Absent) as raised:
        host.mux.start({})
    return raised.value.message


def test_a_seat_without_a_pod_has_nothing_running_and_fifty_cost_one_call(pool, reach):
    hosts, process = [reach(f"ada-{number}") for number in range(50)], Process(7, "gone")
    assert {host.observe([], True)[1:] for host in hosts} == {(None, None)}
    host = hosts[0]
    assert (host.living([process]), host.identify([7]), host.census().starts) == ([], [None], {})
    assert not any(host.end([Tree([process])])) and host.mux.presence() == "absent"
    assert host.observe([Target("%1")], True).cause == "its pod was deleted"
    with pytest.raises(Absent):
        host.put([], {})
    assert len(pool.calls) == 1


def test_a_stuck_pod_stays_until_its_settings_change_or_it_is_stopped(pool, reach):
    assert stuck(pool, reach("ada")) == "its image can't be pulled: not found"
    first = pool.home("ada")
    assert reach("ada").observe([], True)[1:] == ([], "its image can't be pulled: not found")
    stuck(pool, reach("ada"))
    assert pool.home("ada") == first
    stuck(pool, reach("ada", image="example/agents:2"))
    assert pool.home("ada") != first
    assert reach("ada").mux.stop() and not pool.pods


def test_a_refusal_is_remembered_until_a_pod_is_made(pool, reach):
    pool.set(refusal="exceeded quota: pods")
    cause = "the cluster refused its pod: (Forbidden): exceeded quota: pods"
    assert stuck(pool, reach("ada")) == reach("ada").observe([], True).cause == cause
    pool.set(refusal=None)
    stuck(pool, reach("ada"))
    reach("ada").mux.stop()
    assert reach("ada").observe([], True).cause is None


def test_a_pod_that_has_taken_the_name_is_neither_entered_nor_deleted(box, pool, reach):
    stuck(pool, reach("ada"))
    place = Place(box.root, box.file)
    (listing,) = connect.pools({"pool": CLUSTER}, place, "beacon").values()
    pool.become("ada", RUNNING)
    ours = listing.pods(0)["ada"]
    route = PodRoute("pool/ada", ["kubectl"], ours.name, ours.uid)
    pool.become("ada", None)
    listing.create("ada")

    with pytest.raises(Unreachable, match="another pod has taken its name"):
        FarHost("pool/ada", route, place, "beacon").cores()
    listing.delete(ours)
    assert "ada" in pool.pods


def test_a_pod_whose_files_are_out_of_reach_is_not_deleted(pool, reach):
    stuck(pool, host := reach("ada"))
    pool.become("ada", restarted("OOMKilled", 137, {"waiting": {"reason": "CrashLoopBackOff"}}))
    wait_for(lambda: "out of memory" in host.observe([], True).cause)
    for call in (host.mux.stop, lambda: host.put([], {})):
        with pytest.raises(Unreachable) as raised:
            call()
        assert not isinstance(raised.value, Absent) and "delete pod" in raised.value.repair
    assert "ada" in pool.pods


def test_a_pod_that_never_could_start_is_deleted(pool, reach):
    assert stuck(pool, reach("ada"), NO_START) == "its container can't start: StartError"
    assert reach("ada").mux.stop() and not pool.pods


def test_a_pod_that_has_run_and_cannot_start_again_keeps_its_work(box, pool):
    box.up("lead", practice_seat("ada", host="pool"), hosts={"pool": HOST})
    (Path(box.record("ada")["start_cwd"]) / "draft").write_text("unsaved\n")
    pool.become("ada", NO_START)
    down = box.team("down", "--abandon")
    assert down.code == 1 and "ada" in pool.pods, down.session
    assert "can't start: StartError" in down.out and "give up the files in it" in down.out
    pool.become("ada", restarted("StartError", 128))
    assert box.team("down").code == 0 and not pool.pods
    assert "draft" in box.git("log", "--all", "--name-only")


def test_a_pod_that_restarts_as_its_image_is_checked_keeps_its_files(pool, reach, monkeypatch):
    def restart(*_):
        pool.become("ada", restarted("OOMKilled", 137))
        listing.note_change()
        raise Unreachable("host", "pool/ada closed the link")

    stuck(pool, host := reach("ada"))
    listing = host._pod.pool
    pool.become("ada", RUNNING)
    listing.note_change()
    monkeypatch.setattr(FarHost, "site", restart, raising=False)
    with pytest.raises(Unreachable, match="ran out of memory"):
        host.mux.start({})
    assert "ada" in pool.pods


def test_a_link_that_ends_because_we_delete_its_pod_is_no_outage(pool, reach, monkeypatch):
    def lose_the_link(*_):
        raise Unreachable("host", "pool/ada closed the link")

    def delete_slowly(*_):
        """A pod is listed as running for some seconds after its processes have ended."""
        seen.append(host.observe([], True).panes)
        pool.become("ada", None)

    (host := reach("ada")).mux.start({})
    seen = []
    monkeypatch.setattr(FarHost, "observe", lose_the_link, raising=False)
    monkeypatch.setattr(Kubectl, "delete", delete_slowly)
    with pytest.raises(Unreachable, match="closed the link"):
        host.observe([], True)
    assert host.mux.stop() and seen == [[]]


def test_a_silent_api_server_is_asked_once_and_no_pod_is_taken_for_absent(pool, reach):
    pool.set(outage=True)
    for host in map(reach, ("ada", "bob")):
        with pytest.raises(Unreachable, match="TLS handshake timeout") as raised:
            host.observe([], True)
        assert not isinstance(raised.value, Absent)
    assert len(pool.calls) == 1


def test_doctor_checks_the_context_the_rights_and_the_pod(box, pool):
    elsewhere = {"kubernetes": HOST["kubernetes"] | {"context": "home"}}
    box.declare("lead", practice_seat("ada", host="pool"), hosts={"pool": HOST, "old": elsewhere})
    pool.set(lacking=["delete pods", "create pods/exec"])
    said = box.team("doctor").out
    assert 'old: kubectl has no context "home"' in said
    assert "pool: you may not delete pods, create pods/exec in the namespace agents" in said
    pool.set(lacking=[], refusal="violates PodSecurity")
    assert "would refuse a seat's pod: (Forbidden): violates PodSecurity" in box.team("doctor").out


def test_a_pool_that_does_not_answer_is_named_once(box, pool):
    ada = practice_seat("ada", host="pool", mode="task", count=8)
    box.declare(practice_seat("lead", mode="shared"), ada, hosts={"pool": HOST}, **TASK_TEAM)
    assert "only while it has a task" in box.team("peek", "ada").err
    pool.set(outage=True)
    said = {verb: box.team(verb).session for verb in ("doctor", "status", "up")}
    assert [text.count("TLS handshake timeout") for text in said.values()] == [1, 1, 1], said
    assert "so nothing is known of its 8 seats" in said["status"]
    assert "no watch has run" not in said["doctor"]


def test_a_pod_that_a_crash_left_unrecorded_is_found_and_removed(box, pool):
    box.declare("lead", practice_seat("ada", host="pool"), hosts={"pool": HOST})
    pool.set(status=waiting("ContainerCreating"))
    up = box.start("up")
    wait_for(lambda: pool.pods)
    os.kill(up.pid, signal.SIGKILL)
    up.wait()
    pool.become("ada", RUNNING)
    box.declare("lead", hosts={"pool": HOST})  # so that only the cluster knows of ada

    assert "pod-without-seat" in box.team("audit").out
    assert box.team("down", "--abandon").code == 0
    assert not pool.pods and "pod-without-seat" not in box.team("audit").out


def test_a_task_goes_on_from_its_last_commit_when_its_pod_is_lost(box, pool):
    seats = practice_seat("lead", mode="shared"), practice_seat("ada", host="pool", mode="task")
    box.env["WORD"] = "quince"
    box.up(*seats, hosts={"pool": HOST}, env=["WORD"], **TASK_TEAM)
    assert not pool.pods
    box.team("task", "add", "One", "--brief", "Think it over.")
    wait_for(lambda: "from the task board delivered" in box.log, 90)
    first = pool.home("ada")
    folder = first / ".local/state/team/clones/beacon/tasks/one"
    box.git("commit", "--allow-empty", "-m", "Halfway", cwd=folder)
    wait_for(lambda: "Halfway" in box.git("log", "--branches", "--format=%s"), 60)

    pool.become("ada", None)

    wait_for(lambda: "ada: restarted, in a new conversation" in box.log, 90)
    assert "ada: crashed: its pod was deleted" in box.log
    folder = pool.home("ada") / folder.relative_to(first)
    assert box.git("log", "-1", "--format=%s", cwd=folder) == "Halfway\n"
    assert "quince" not in json.dumps([pool.pods, pool.calls])
    (folder / "draft").write_text("unsaved\n")
    assert box.team("down", "--abandon").code == 0 and not pool.pods
    assert "draft" in box.git("log", "--all", "--name-only")
    assert (audit := box.team("audit")).code == 0, audit.session


@pytest.mark.slow
def test_the_watch_says_why_a_task_waits_and_gives_up_the_pod_with_the_task(box, pool):
    pool.set(status=NO_IMAGE)
    seats = practice_seat("lead", mode="shared"), practice_seat("ada", host="pool", mode="task")
    box.up(*seats, hosts={"pool": HOST}, watch={"interval": "5s"}, **TASK_TEAM)
    box.team("task", "add", "One")
    wait_for(lambda: re.search("ada has to wait: .*its image can't be pulled", box.log), 90)
    assert "ada: its image can't be pulled: not found" in box.team("status").out
    assert sum("create" in call for call in pool.calls) == 1
    assert box.team("task", "drop", "one").code == 0
    wait_for(lambda: not pool.pods, 60)
