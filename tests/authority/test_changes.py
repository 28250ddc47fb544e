from team.approvals.changes import differences, in_force, sections
from team.roster.model import Team
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import team_of


def test_sections_come_first_and_in_their_order():
    written = team_of(
        seat("a", launch="other"),
        "c",
        "d",
        watch={"checks": {"idle": "off"}, "notify": "say"},
        rules=["x"],
        multiplexer="tmux",
    )
    assert differences(written, team_of("a", "b")) == [
        "`limits` changed",
        "`rules` changed",
        "`watch` changed",
        "`watch.checks` changed",
        "`multiplexer` changed",
        "seat a changed",
        "seat c is not in the approved file",
        "seat d is not in the approved file",
    ]


def test_what_is_free():
    approved = team_of("a", seat("b", count=3))
    written = team_of(
        seat("a", cwd=".", parked=False),
        seat("b", count=2),
        project="renamed",
        session="beacon",
        limits={"seats": 6},
        watch={"interval": "2m"},
        releases=[{"package": "p", "github": "o/r"}],
    )
    assert differences(written, approved) == []


def test_what_seats_inherit_needs_approval():
    for inherited in ({"permissions": "unattended"}, {"env": ["KEY"]}):
        assert differences(team_of(**inherited), team_of()) == ["seat a changed"]


def test_no_part_of_a_team_escapes_approval_by_oversight():
    unsectioned = set(Team._fields) - sections(team_of()).keys() - {"trust_dialog"}
    # `format` and `derived` only say where the other values came from.
    # A name that is new under `env` changes each seat that did not have it.
    assert unsectioned == {"format", "derived", "env", "project", "releases", "seats", "warnings"}


def test_an_edit_changes_nothing_until_it_is_approved():
    tuned = {"watch": {"notify": "say"}, "dialogs": {"trust": "orchestrator"}}
    written = team_of("a", "b", **tuned, machine={"load_start": 9})
    team = in_force(written, team_of("a", machine={"load_start": 5}))
    assert (list(team.seats), team.machine.load_start, team.limits.seats) == (["a"], 5, 3)
    assert in_force(written, None) == team_of("a", "b")
