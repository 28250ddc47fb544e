"""A flood of reports stays whole in the log, and costs few turns and few notifications."""

import time
from unittest import mock

import pytest

from team.console import Console
from team.errors import TeamCommand
from team.host import programs
from team.project import Project
from team.store import watch_state
from team.watch import nudge
from team.watch.conditions import Condition
from team.watch.reporter import Reporter
from team.watch.workers import Workers
from tests.support.teams import approved_project

MISSING = Condition("missing", "b", "b is not running", repair=TeamCommand("add", "b"))


class AtOnce(Workers):
    def offer(self, worker, job, then=lambda _: None):
        then(job())
        return True


@pytest.fixture
def project():
    return approved_project("a", "b")


@pytest.fixture
def reporter(project):
    watched = watch_state.read(project.place, project.session)
    return Reporter(project.place, Console(), watched, AtOnce(), nudges=True, notifies=True)


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(time, "monotonic", clock := mock.Mock(return_value=1000))
    return clock


def test_the_desktop_gets_ten_reports_a_minute_and_then_their_count(project, reporter, clock):
    with mock.patch.object(programs, "run") as run:
        for number in range(500):
            reporter.report(project, Condition("missing", str(number), f"seat {number} is missing"))
        reporter.notifier.send()
        assert run.call_count == 10
        clock.return_value += 60
        reporter.notifier.send()
        reporter.notifier.send()
    assert (run.call_count, run.call_args[0][0][-1]) == (11, "490 more reports: see `team log`")
    assert project.place.log.read_text().count("is missing") == 500


def test_nudges_that_cause_reports_do_not_run_away(project, reporter, clock, monkeypatch):
    monkeypatch.setattr(nudge, "may_try", lambda *_: True)
    monkeypatch.setattr(nudge, "deliver", deliver := mock.Mock(return_value=True))
    snapshot = mock.Mock(seats={"a": mock.Mock()})
    for _ in range(600):
        clock.return_value += 1
        reporter.report(project, Condition("limit", "a", "a is stopped at a usage limit"))
        reporter.nudge(project, snapshot, may_type=True)
    assert deliver.call_count == 10


def test_every_repair_names_another_session(project, reporter):
    other = Project(project.place, "review")
    reporter.report(other, MISSING)
    assert project.place.log.read_text().endswith("; repair: team add --session review b\n")


def test_every_repair_names_a_second_team_file(project, reporter):
    second = project.place.file.with_name("second.yaml")
    second.write_text(project.text)
    reporter.report(Project(project.place._replace(file=second)), MISSING)
    assert project.place.log.read_text().endswith(f"; repair: team add --file {second} b\n")
