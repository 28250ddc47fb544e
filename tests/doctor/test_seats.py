import pytest

from team.doctor.seats import launch_findings, rules_findings
from team.host.multiplexer import Pane
from team.host.protocol import SeatObservation
from team.screens.screen import Capture
from team.seats import rules
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.files import write_atomic
from team.store.paths import lobby
from team.store.seat_record import decode
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import approved_project

IDLE = f"{'─' * 40}\n❯ \n{'─' * 40}\n  Practice 1"
WAITING = {"state": "waiting-owner", "classification": "trust"}


def trust_dialog(folder):
    return f"Trust this folder?\n{folder}\n❯ 1. Yes\n  2. No\n  Practice 1 · trust"


def seen(project, name, screen, **record):
    capture = screen and Capture(screen, cursor=(2, 1))
    pane = Pane("%1", "@1", "t", name, "", 7, (7,), ("x",), str(lobby()), capture=capture)
    record |= {"stage": "launched", "pane": "%1", "launched": {"shell": 7, "cli": [7]}}
    declared = project.team.seats[name]
    view = SeatView(name, declared, decode(record), project.profile(declared.cli)).seeing(
        SeatObservation(pane)
    )
    return Snapshot([None], {name: view}, {}, (), {})


@pytest.mark.parametrize(
    ("screen", "waiting", "level", "text"),
    [
        (trust_dialog("~/.config/team/lobby"), WAITING, "note", "waiting for owner at trust"),
        (trust_dialog("~/Code"), WAITING, "warn", "waiting at trust; the folder is not the lobby"),
        (IDLE, WAITING, "warn", "waiting at trust; the pane is not the trust dialog"),
        (None, WAITING, "warn", "waiting at trust; its pane can't be read"),
        (
            IDLE,
            {"state": "trust-sent-recovery"},
            "warn",
            "trust sent; recovery required; the owner runs team up",
        ),
    ],
)
def test_a_seat_that_waits_at_trust(screen, waiting, level, text):
    project = approved_project()
    (found,) = launch_findings(project, seen(project, "a", screen, waiting=waiting))
    assert (found.level, found.text) == (level, f"a: {text}")


def test_the_placeholder_version_of_a_live_seat():
    project = approved_project(seat("a", version="0"))
    (found,) = launch_findings(project, seen(project, "a", IDLE))
    assert found.text == (
        'a: runs Practice 1; the file\'s version "0" is the placeholder init writes — write "1"'
        " into the file, then run `team approve`"
    )


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda path: path.write_text("other"), "differs from the approved rules"),
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.chmod(0o640), "is wider than 0600"),
        (lambda path: (path.unlink(), path.mkdir()), "is not a regular file"),
        (lambda path: path.symlink_to(path.rename(path.with_name("x"))), "is a symbolic link"),
    ],
)
def test_a_rules_file(damage, fault):
    project = approved_project("a", seat("b", cli="cursor"))
    path, snapshot = rules.file_of(project.place, "b"), seen(project, "b", IDLE)
    write_atomic(path, rules.text(project.team, project.place, project.team.seats["b"]))
    assert list(rules_findings(project, snapshot)) == []
    damage(path)
    assert [found.text for found in rules_findings(project, snapshot)] == [
        f"b: its rules file {fault}; run `team remove b --keep` then `team add b`"
        " (or `team down` then `team up` for the whole team)"
    ]


@pytest.mark.parametrize("cli", ["gemini", "cursor"])
def test_a_seat_that_was_never_launched_needs_no_rules_file(cli):
    project = approved_project("a", seat("b", cli=cli))
    snapshot = Snapshot([], {}, {}, (), {})
    assert list(rules_findings(project, snapshot)) == []
    write_atomic(rules.file_of(project.place, "b"), "older rules")
    (found,) = rules_findings(project, snapshot)
    assert found.text.endswith("differs from the approved rules; its next launch writes it anew")
