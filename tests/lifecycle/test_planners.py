from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.agents import profiles
from team.errors import Refused
from team.host.multiplexer import Pane
from team.lifecycle import planners
from team.lifecycle.conversations import Conversation
from team.lifecycle.plan import Start
from team.roster.load import parse
from team.roster.model import Limits
from team.screens.reading import Reading, Verdict
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.paths import Place
from team.store.seat_record import READY, SeatRecord

FILE = """{format: 1, project: p, coordinator: a, operator: a, workspace: {mode: shared}, seats: [
  {role: r, name: a, cli: claude-code, vendor: v, model: M, version: "1", launch: claude}]}"""
SEAT = parse(FILE, Place(Path("/p"), Path("/p/team.yaml"))).seats["a"]


def view(
    name="a", occupant="same", reading=Reading.IDLE, *, status=None, input_blocked=False, **fields
):
    seat, profile = SEAT._replace(name=name, **fields), profiles.load("claude-code")
    if occupant == "absent":
        return SeatView(name, seat, None, profile)
    pane = Pane(
        "%1",
        "@1",
        "t",
        name,
        "",
        7,
        (7,),
        ("x",),
        "/p",
        input_blocked=input_blocked,
        agent_status=status,
    )
    record = SeatRecord(READY, launch="1")
    return SeatView(name, seat, record, profile, pane, occupant, Verdict(reading, "given"))


def starter(seen):
    return Start(seen.seat, "2")


views = st.builds(
    view,
    occupant=st.sampled_from(["absent", "same", "gone", "replaced"]),
    reading=st.sampled_from([each for each in Reading if each != Reading.UNREACHABLE]),
    status=st.sampled_from([None, "idle", "done", "working", "blocked", "unknown"]),
    input_blocked=st.booleans(),
    stopped=st.booleans(),
    vendor=st.sampled_from(["v", "w"]),
)
snapshots = st.lists(views, max_size=8).map(
    lambda seen: Snapshot(
        True, {str(n): v._replace(name=str(n)) for n, v in enumerate(seen)}, [], [], {}
    )
)


@given(snapshots, st.booleans())
def test_only_a_free_seat_is_typed_into_and_only_abandon_closes_a_live_one(seen, abandon):
    for plan in planners.down(seen, abandon=abandon, spared=["0"]):
        pane, is_live = plan.view.pane, plan.view.occupant in ("same", "replaced")
        if plan.stop == "exit":
            assert (plan.view.occupant, plan.view.reading) == ("same", Reading.IDLE)
            assert not pane.input_blocked and pane.agent_status not in ("working", "blocked")
        elif plan.stop and is_live:
            assert abandon
        assert not (plan.name == "0" and plan.stop and pane)


@given(snapshots, st.integers(1, 6), st.integers(0, 3))
def test_up_doubles_no_seat_and_passes_no_ceiling(seen, most, most_of_v):
    plans = planners.within_ceilings(
        planners.up(seen, starter), seen, Limits(most, 0, {"v": most_of_v})
    )
    started = [plan for plan in plans if plan.start]
    for plan in started:
        assert not plan.view.is_running and not plan.start.seat.stopped
        assert plan.view.pane is None or plan.stop == "close"
    vendors = Counter(v.seat.vendor for v in [*seen.running, *(plan.view for plan in started)])
    assert not started or vendors.total() <= most
    assert all(plan.start.seat.vendor != "v" for plan in started) or vendors["v"] <= most_of_v


@pytest.mark.parametrize("status", [None, "working", "blocked", "unknown"])
def test_restart_closes_an_unknown_screen_only_on_herdrs_idle(status):
    unknown = view(reading=Reading.UNKNOWN, status="idle")
    assert planners.restart(unknown, starter(unknown), abandon=False).stop == "close"
    with pytest.raises(Refused, match="does not recognise; left as it is"):
        planners.restart(
            view(reading=Reading.UNKNOWN, status=status), starter(unknown), abandon=False
        )


LAST = Conversation("1", "p", "a", "claude-code", "1", "id", "/p", "rules")


@pytest.mark.parametrize(
    ("last", "policy", "resumes", "says_why"),
    [
        (LAST, None, True, False),
        (LAST, "fresh", False, False),
        (LAST._replace(state="stopped"), None, False, False),
        (LAST._replace(state="stopped"), "resume", True, False),
        (LAST._replace(id=None), None, False, True),
        (LAST._replace(cli="codex"), None, False, True),
        (None, None, False, False),
        (None, "resume", False, True),
    ],
)
def test_which_conversation_a_launch_takes(last, policy, resumes, says_why):
    start = planners.start_of(view(occupant="absent"), "2", "/p", last, policy)
    assert (start.resumes is not None, start.why_fresh is not None) == (resumes, says_why)


def test_a_delegation_under_way_counts_against_the_ceilings():
    plan = planners.launch(view(occupant="absent"), starter)
    nothing, one_seat = Snapshot([None], {}, {}, [], {}), Limits(seats=1, temporary=1, vendors={})
    assert planners.within_ceilings([plan], nothing, one_seat) == [plan]
    (limited,) = planners.within_ceilings([plan], nothing, one_seat, [SEAT])
    assert limited.refused == "the approval allows 1 seats; 2 would be running"
