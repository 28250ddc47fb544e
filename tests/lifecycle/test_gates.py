import os

from team.doctor import lobby
from team.host.connect import this_machine
from team.lifecycle import gates
from team.project import Project
from team.store import paths
from tests.support.sandbox import BIN, ROOMY_MACHINE
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import approved_project

ENVIRONMENT = {"PATH": f"{BIN}:{os.environ['PATH']}"}


def prepared():
    lobby.prepare(this_machine())
    return paths.lobby()


def refusals(project, environment=ENVIRONMENT):
    return gates.refusals(project, list(project.team.seats.values()), environment)


def test_a_launch_line_leaves_out_its_seat_and_no_other():
    project = approved_project("a", seat("b", launch="gone"), machine=ROOMY_MACHINE)
    assert refusals(project) == []
    a, b = (gates.launch_line_problem(project, s, ENVIRONMENT) for s in project.team.seats.values())
    assert a is None and b.startswith("its launch line starts `gone`")


def test_a_sound_file_is_not_parsed_again(monkeypatch):
    project = approved_project(machine=ROOMY_MACHINE)
    monkeypatch.setattr(gates, "parse", None)
    assert refusals(project) == []


def test_every_refusal_is_given_in_order():
    project = approved_project(
        seat("a", cwd="docs"),
        machine=ROOMY_MACHINE | {"disk_min": "999999TB"},
        workspace={"path": "../w/{task}", "base": "main"},
        trust=None,
    )
    prepared().chmod(0o755)
    starts = [
        "install `tmux`",
        "install `team-practice`",
        "free disk is",
        'seat a: its cwd "docs" is inside the protected checkout "."',
        "`trust` is absent",
        "the lobby ~/.config/team/lobby: its mode is 0755",
    ]
    found = refusals(project, {"PATH": "/nowhere"})
    assert [line[: len(start)] for line, start in zip(found, starts, strict=True)] == starts


def test_a_link_made_since_the_approval(scratch_home):
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/w"]
    place = approved_project(machine=ROOMY_MACHINE, trust=trust).place
    (scratch_home / "w").symlink_to("/etc")
    (found,) = refusals(Project(place))
    assert "passes through the symbolic link ~/w" in found
