import pytest

from team.roster.load import parse
from team.seats.view import SeatView
from team.store.paths import Place
from team.tasks.model import Task
from team.watch.dispatch.briefings import Briefing
from team.watch.dispatch.planner import Situation, plan

FILE = """
format: 1
project: beacon
coordinator: lead
operator: lead
workspace: {path: "../tasks/{task}", base: main, limit: 3}
landing: {review: reviewer}
seats:
  - &seat {name: lead, role: lead, cli: practice, launch: team-practice, vendor: practice,
           model: Practice, version: "1", mode: shared}
  - {<<: *seat, name: ann, role: builder, mode: task}
  - {<<: *seat, name: bob, role: builder, mode: task}
  - {<<: *seat, name: pat, role: builder, mode: task, parked: true}
  - {<<: *seat, name: rita, role: reviewer, mode: task}
"""
ONE, TWO = Task("one", "One"), Task("two", "Two")
ANNS = ONE._replace(state="working", seat="ann", authors=("ann",))
IN_REVIEW = ANNS._replace(state="review")


def refusing(seat):
    return lambda view, coming: "no budget" if view.name == seat else None


@pytest.mark.parametrize(
    ("tasks", "more", "expected"),
    [
        ([ONE], {}, "claim ann one"),
        ([ONE, TWO, Task("three", "")], {}, "claim ann one; claim bob two"),
        ([ONE], {"busy": ["ann"]}, "claim bob one"),
        ([ONE], {"hindrance": refusing("ann")}, "claim bob one"),
        ([ONE, TWO], {"hindrance": refusing("ann")}, "claim bob one; wait ann two"),
        ([ONE._replace(for_role="reviewer")], {}, "claim rita one"),
        ([ONE._replace(for_seat="pat")], {}, ""),
        ([ONE._replace(for_seat="gone")], {}, "claim ann one"),
        ([ONE], {"is_closing": True}, ""),
        ([IN_REVIEW._replace(is_for_owner=True)], {}, ""),
        ([TWO, ANNS._replace(state="ready")], {}, "claim ann one; claim bob two"),
        ([IN_REVIEW], {}, "claim rita one"),
        ([IN_REVIEW._replace(authors=("ann", "rita"))], {}, ""),
        ([ONE], {"worktrees": ["a", "b", "c"]}, "wait ann one; wait bob one"),
        ([ONE], {"worktrees": ["a", "b", "one"]}, "claim ann one"),
        ([ANNS], {}, "prepare ann one"),
        ([ANNS], {"prepared": ["ann"]}, "launch ann one"),
        ([ANNS._replace(seat="gone")], {}, "release gone one"),
        ([TWO], {"briefings": {"ann": Briefing("one", "a", None)}}, "forget ann; claim bob two"),
    ],
)
def test_the_next_steps_of_seats_that_do_not_run(tmp_path, tasks, more, expected):
    team = parse(FILE, Place(tmp_path, tmp_path / "team.yaml"))
    views = {name: SeatView(name, seat, None, None) for name, seat in team.seats.items()}
    steps = plan(Situation(team, views, tasks, refusing(None))._replace(**more))
    words = (f"{step.kind} {step.seat} {step.task.name if step.task else ''}" for step in steps)
    assert "; ".join(map(str.strip, words)) == expected
