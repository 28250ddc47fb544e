"""A team on two hosts, whose pane ids and pids are the same. One that is cut off harms no other."""

import pytest

from team.authority.caller import on_far_host
from team.host.multiplexer import Unreachable
from team.host.tags import Tag
from team.practice.terminal import Paste
from team.project import Project
from team.seats import snapshot
from team.store import ledger
from tests.support.mail import bodies, journal, recording_seat, states

NO_ANSWER = "is on a host that does not answer"


@pytest.fixture
def far(fake):
    """`a` and `b` run on this machine, and `c` on the host `far`."""
    machine = fake.add_host("far", "c")
    fake.up(*(recording_seat(fake, name, "--leave-child") for name in "abc"))
    return machine


def rows(box):
    return {row["name"]: row["state"] for row in box.team("status", "--json").json["rows"]}


def findings(box):
    found = box.team("audit", "--json").json["findings"]
    return [(each["classification"], each["subject_id"].partition(":")[0]) for each in found]


def test_the_same_pane_id_and_pid_on_two_hosts_are_two_seats(fake, far):
    a, c = fake.record("a"), fake.record("c")
    assert (a["pane"], a["launched"]["shell"]) == (c["pane"], c["launched"]["shell"])
    assert ("host" in a, c["host"]) == (False, "far")
    assert fake.team("send", "c", "work 600").out == "c: delivered\n"
    assert rows(fake) == {"a": "idle", "b": "idle", "c": "working"}
    assert (bodies(fake, "a"), findings(fake)) == ([], [])
    assert fake.team("restart", "c", "--abandon").code == 0
    assert fake.record("a") == a and fake.record("c")["host"] == "far"
    assert fake.team("down").out.endswith(
        "session beacon: stopped and cleared\nsession beacon on far: stopped and cleared\n"
    )
    assert (fake.living, findings(fake)) == ([], [])


def test_a_snapshot_costs_one_call_a_host_and_its_views_cost_none(fake, far):
    project = Project(fake.place)
    for machine in (fake.here, far):
        machine.calls.clear()
    for view in snapshot.take(project).seats.values():
        names = (name for name, part in vars(type(view)).items() if isinstance(part, property))
        assert all(getattr(view, name) == getattr(view, name) for name in names)
    assert fake.here.calls == far.calls == ["observe"]


def test_a_tag_names_its_host_when_the_state_is_lost(fake, far):
    fake.replace_state(None)
    assert fake.team("up").out.count("already ready") == 3
    assert fake.record("c")["host"] == "far"
    fake.replace_state(None)
    far.answers = False
    assert rows(fake) == {"a": "idle", "b": "idle", "c": "unreachable"}
    assert fake.team("up").code == 1
    assert "c" in {each.seat for each in ledger.open_launches(fake.place)}


@pytest.mark.parametrize(
    "words",
    ["up", "add c", "restart c", "restart c --abandon", "remove c --abandon", "down --abandon"],
)
def test_nothing_relaunches_or_forgets_an_unreachable_seat(fake, far, words):
    record, text, far.answers = fake.record("c"), fake.file.read_text(), False
    result = fake.team(*words.split())
    assert result.code == 1 and NO_ANSWER in result.session, result.session
    assert (fake.record("c"), fake.file.read_text()) == (record, text)
    far.answers = True
    assert rows(fake)["c"] == "idle" and len(journal(fake, "c", "start")) == 1


def test_a_host_cannot_name_a_seat_that_was_not_launched_on_it(fake, far):
    pane = fake.pane("c")
    claim = Tag("a", "practice", fake.record("a")["launch"], host="far")
    far.sessions["beacon"].open([pane.launch._replace(tag=str(claim), line="team-practice")])
    assert snapshot.take(Project(fake.place)).seats["a"].host is None
    assert on_far_host(Project(fake.place), "far", fake.pane("c").terminal).seat == "c"
    assert on_far_host(Project(fake.place), "far", fake.pane("b").terminal + "x").seat is None


def test_a_host_is_given_up_only_while_it_does_not_answer(fake, far):
    assert "can't be given up" in fake.team("settle", "far", "--why", "lost").err
    far.answers = False
    assert fake.team("settle", "far", "--why", "lost").out.startswith("c: given up")
    assert findings(fake) == [] and "c" not in fake.state["sessions"]["beacon"]["seats"]
    far.answers = True
    assert ("pane-outlived-stop", "beacon/c") in findings(fake)
    assert fake.team("send", "c", "hi").code == 1 and bodies(fake, "c") == []


def test_each_host_is_held_to_the_limits_by_its_own_figures(fake, far):
    far.figures = far.figures._replace(disk=0)
    assert fake.team("restart", "b").code == 0
    assert "free disk is 0 MB" in fake.team("restart", "c").err
    fake.reported("free disk is 0 MB, below 1 MB on far")


def test_the_other_hosts_seats_carry_on(fake, far):
    far.answers = False
    status = fake.team("status")
    assert status.code == 1
    assert "the host far does not answer (the link is cut), so nothing is known of c" in status.out
    assert fake.reading("c") == "unreachable"
    assert fake.team("send", "--all", "hi").out == "a: delivered\nb: delivered\nc: unreachable\n"
    assert fake.team("wait", "b", "c").out == "b: free\nc: unreachable\n"
    assert NO_ANSWER in fake.team("peek", "c").err
    assert "the host far: the link is cut" in fake.team("doctor").out
    fake.crash("b")
    assert f"b: ready\nc: left out: it {NO_ANSWER}\n" in fake.team("up").out
    assert fake.team("down").session == (
        f"a: stopped\nb: stopped\nc: {NO_ANSWER}; left running\nwatch: stopped\n"
        "session beacon: stopped and cleared\n"
        "session beacon on far: not stopped: the link is cut\nexit 1\n"
    )


def test_this_machine_is_one_host_among_others(fake, far):
    fake.here.sessions["beacon"].panes = far_too_slow
    assert rows(fake) == {"a": "unreachable", "b": "unreachable", "c": "idle"}
    assert fake.team("send", "c", "hi").out == "c: delivered\n"


def test_the_only_host_ends_the_command_when_it_does_not_answer(fake):
    fake.up("a")
    fake.here.sessions["beacon"].panes = far_too_slow
    assert fake.team("status").session == "team status: tmux did not answer\nexit 2\n"


def far_too_slow():
    raise Unreachable("tmux", "tmux did not answer")


@pytest.mark.parametrize("stride", [4, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("verb", ["up", "down"])
def test_a_cut_at_any_call_fails_that_hosts_seat_alone_and_doubles_nothing(fake, verb, stride):
    far = fake.add_host("far", "c")
    fake.declare("a", recording_seat(fake, "c", "--leave-child"))
    word, undo = {"up": ("ready", "down"), "down": ("stopped", "up")}[verb]
    for allowed in range(1, 100, stride):
        assert fake.team(undo).code == 0
        far.calls = CutAfter(far, allowed)
        result = fake.team(verb)
        was_cut, far.answers, far.calls = not far.answers, True, []
        assert f"a: {word}\n" in result.out, (allowed, result.session)
        assert fake.team(verb).code == 0
        assert len(far.processes) == (2 if verb == "up" else 0)
        if not was_cut:
            break
    assert allowed > 5 and not was_cut and findings(fake) == []


class CutAfter(list):
    """Stands in for a machine's list of calls, and cuts the link after so many."""

    def __init__(self, machine, allowed):
        self.machine, self.allowed = machine, allowed

    def append(self, call):
        super().append(call)
        self.machine.answers = len(self) < self.allowed


def test_a_cut_after_the_paste_delivers_the_message_once(fake, far):
    pane = fake.pane("c")

    def cut_at_a_paste(*keys, type=pane.type):
        far.answers = not isinstance(keys[0], Paste)
        type(*keys)

    pane.type = cut_at_a_paste
    assert fake.team("send", "b", "c", "hi").out == "b: delivered\nc: uncertain\n"
    fake.wait(20)
    far.answers = True
    fake.wait_for(lambda: bodies(fake, "c"))
    fake.wait(20)
    assert (bodies(fake, "c"), states(fake)) == (["hi"], {"hi": "delivered"})


def test_the_watch_reports_the_host_and_goes_on_with_the_rest(fake, far):
    fake.wait(1)
    far.answers = False
    fake.reported("unreachable: the host far does not answer")
    fake.type_into("b", "ask")
    fake.reported("attention: b is waiting at a dialog")
    fake.type_into("c", "ask")
    fake.wait(10)
    assert "missing" not in fake.log and "attention: c" not in fake.log
    far.answers = True
    fake.reported("attention: c is waiting at a dialog")
    assert [fake.pane(seat).mark for seat in "abc"] == ["", "permission", "permission"]
    assert fake.log.count("unreachable:") == 1


def test_the_audit_says_where_it_could_not_look_and_judges_the_rest(fake, far):
    far.answers = False
    fake.crash("b")
    assert sorted(findings(fake)) == [
        ("config-error", "the host far"),
        ("phantom-spawn-fact", "beacon/b"),
    ]
    audit = fake.team("audit")
    assert audit.code == 2 and "could not look" in audit.out


def test_a_far_leak_is_judged_and_ended_on_its_own_host(fake, far):
    pid = journal(fake, "c", "child")[0]["child"]
    leak, namesake = far.processes[pid], fake.here.processes[pid]
    assert leak.identity == namesake.identity
    assert fake.team("remove", "c", "--keep").code == 0
    assert findings(fake) == []
    far.processes[pid] = leak
    assert findings(fake) == [("process-outlived-stop", "beacon/c")]
    far.answers = False
    assert findings(fake) == [("config-error", "the host far")]
    far.answers = True
    (found,) = fake.team("audit", "--json").json["findings"]
    assert fake.team("settle", found["subject_id"], "--kill", "--why", "a leak").code == 0
    assert (pid in far.processes, pid in fake.here.processes) == (False, True)
