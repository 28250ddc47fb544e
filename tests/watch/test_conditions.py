"""From views of seats to reports, on a clock of our own."""

import pytest

from team.agents.signals import Request, Signals
from team.host.multiplexer import Pane
from team.screens.reading import Model, Reading, Verdict
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.seat_record import decode
from team.watch import conditions, notify
from team.watch.conditions import Dedup, ReadingTimes
from tests.support.sandbox import practice_seat
from tests.support.teams import approved_project


class Scene:
    """`a` leads, `b` and `c` work and `p` is parked. Each is working unless `at` is told else."""

    def __init__(self, **watch):
        self.project = approved_project("a", "b", "c", practice_seat("p", parked=True), watch=watch)
        self.readings, self.dedup = ReadingTimes({}), Dedup({})

    def view(self, name, reading="working", *, status=None, model=None, **record):
        seat = self.project.team.seats[name]
        view = SeatView(name, seat, decode({"stage": "ready", **record}), None)
        if reading == "absent":
            return view
        pane = Pane(name, "w", name, name, "", 1, (1,), ("cli",), "/", agent_status=status)
        return view._replace(
            pane=pane._replace(agent="cli" if status else None),
            occupant="gone" if reading == "exited" else "same",
            verdict=Verdict(Reading(reading), "rule", model),
        )

    def at(self, now, *, in_flux=False, **seats):
        given = {name: seats.get(name, "working") for name in self.project.team.seats}
        views = {n: self.view(n, v) if isinstance(v, str) else v for n, v in given.items()}
        self.readings.follow(views, now)
        snapshot = Snapshot([None], views, {}, [], {})
        self.dedup.post(
            "seats", conditions.of_seats(self.project, snapshot, self.readings.by_seat, now)
        )
        news = self.dedup.news(now, self.project.team.watch.off, in_flux=in_flux)
        return [(found.check, found.seat, found.audience) for found in news]


@pytest.mark.parametrize(
    ("reading", "check", "audience"),
    [
        *((dialog, "attention", "owner") for dialog in ("permission", "trust", "login", "notice")),
        ("exit-question", "attention", "owner"),
        ("question", "attention", "operator"),
        ("limit", "limit", "operator"),
    ],
)
def test_a_stop_is_reported_at_once_and_again_only_after_it_clears(reading, check, audience):
    scene = Scene()
    assert scene.at(0, b=reading) == [(check, "b", audience)]
    assert scene.at(900, b=reading) == scene.at(901) == []
    assert scene.at(902, b=reading) == [(check, "b", audience)]


def test_a_redraw_neither_repeats_a_report_nor_restarts_a_timer():
    scene = Scene()
    assert scene.at(0, b="permission", c="idle")
    assert scene.at(599, b="unknown", c="starting") == []
    assert scene.at(600, b="permission", c="idle") == [("idle", "c", "operator")]


@pytest.mark.parametrize(
    ("reading", "report"),
    [
        ("unsent", ("unsent", "b", "operator")),
        ("unknown", ("attention", "b", "owner")),
        ("menu", ("attention", "b", "owner")),
    ],
)
def test_a_draft_or_a_strange_screen_has_to_last(reading, report):
    scene = Scene()
    assert scene.at(0, b=reading) == scene.at(59, b=reading) == []
    assert scene.at(60, b=reading) == [report]


def test_leads_and_parked_seats_may_idle():
    scene, everyone = Scene(team_idle="15m"), dict.fromkeys("abcp", "idle")
    assert scene.at(0, **everyone) == []
    assert scene.at(600, **everyone) == [("idle", "b", "operator"), ("idle", "c", "operator")]
    assert scene.at(900, b="idle", c="idle") == [("team-idle", None, "operator")]
    assert scene.at(99_999, **everyone) == []


def test_idle_repeats_when_asked_to():
    scene = Scene(idle_repeat="5m")
    counts = [len(scene.at(now, b="idle")) for now in (0, 600, 899, 900, 901, 1200)]
    assert counts == [0, 1, 0, 1, 0, 1]


def test_no_seat_is_missing_while_a_command_is_at_work_or_stops_it():
    scene = Scene()
    stopping = scene.view("c", "exited", stopping=True)
    for now in (0, 50):
        assert scene.at(now, b="absent", c=stopping, in_flux=True) == []
    assert scene.at(51, b="absent", c=stopping) == []
    assert scene.at(52, b="absent", c=stopping) == [("missing", "b", "operator")]


@pytest.mark.parametrize(("off", "check"), [({}, "restored"), ({"restored": "off"}, "missing")])
def test_a_seat_that_died_is_always_reported(off, check):
    scene = Scene(checks=off)
    assert scene.at(0, b="exited") + scene.at(1, b="exited") == [(check, "b", "operator")]


def test_a_check_can_be_switched_off():
    scene = Scene(checks={"limit": "off", "idle": "off"})
    assert scene.at(0, b="limit", c="idle") == scene.at(9999, b="limit", c="idle") == []


def test_the_multiplexers_own_word_and_the_model():
    scene = Scene()
    seats = {
        "a": scene.view("a", model=Model("Practice", "2")),
        "b": scene.view("b", "idle", status="blocked"),
        "c": scene.view("c", "idle", status="working"),
        "p": scene.view("p", "idle", status="pondering"),
    }
    assert scene.at(0, **seats) == []
    assert scene.at(600, **seats) == [
        ("model-drift", "a", "operator"),
        ("attention", "b", "owner"),
        ("attention", "p", "operator"),
    ]


def test_a_notification_keeps_its_text_as_text():
    text = '-x <b>"a" & \\n'
    assert notify.desktop_command(text, "linux")[1:] == [
        *("--", "Team watch"),
        '-x &lt;b&gt;"a" &amp; \\\\n',
    ]
    assert notify.desktop_command(text, "darwin")[-2:] == ["--", text]


def test_the_last_frame_of_an_answered_dialog_is_not_reported(monkeypatch):
    scene, shown = Scene(), Request("1", "Bash", "ls", route="key")
    monkeypatch.setattr(SeatView, "request", property(lambda v: shown if v.name == "b" else None))
    untold = scene.view("b", "permission")._replace(signals=Signals(is_expected=True))
    assert scene.at(0, b=untold) == []
    assert scene.at(2, b=untold) == [("attention", "b", "owner")]
    told = untold._replace(signals=Signals(is_expected=True, requests=(shown,)))
    assert Scene().at(0, b=told) == [("attention", "b", "owner")]
