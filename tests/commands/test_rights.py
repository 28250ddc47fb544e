"""Each call here is made from inside a real pane, or below a real agent's name."""

import pytest

from team.authority.caller import Caller
from team.catalog import VERBS, rights
from team.catalog.verb import Verb
from team.commands.invoke import invoke
from team.console import Console
from team.errors import Refused
from tests.support.sandbox import BIN, Sandbox, practice_seat
from tests.support.seats import bring_to, environment_of, errand_seat, inside, seats_of

OUTSIDE = "from a terminal outside tmux"


def start(box, **env):
    seats = [errand_seat(box, name) for name in ("lead", "ops", "hand")]
    spare = errand_seat(box, "spare", stopped=True, env=["SPARE_KEY"])
    box.declare(*seats, spare, practice_seat("busy"), operator="ops")
    assert box.team("up", env=env).code == 0


@pytest.fixture(scope="module")
def team():
    box = Sandbox()
    start(box)
    bring_to(box, "busy", "working", "work 900")
    yield box
    box.close()


@pytest.mark.parametrize(
    ("seat", "words", "refusal"),
    [
        ("lead", "approve", f"only the owner approves a team file, {OUTSIDE}; this call is lead"),
        ("lead", "init", f"only the owner runs init, {OUTSIDE}; this call is lead"),
        ("lead", "up", f"only the owner runs `up`, {OUTSIDE}; this call is lead"),
        ("lead", "down --abandon", f"only the owner abandons a team, {OUTSIDE}"),
        ("lead", "down --session x", f"--session is the owner's, {OUTSIDE}; this call is lead"),
        ("lead", "add spare --file x", f"--file is the owner's, {OUTSIDE}; this call is lead"),
        ("lead", "remove ops", "only the owner removes the coordinator's or the operator's seat"),
        ("lead", "remove busy --abandon", "only the owner abandons a seat"),
        ("lead", "restart lead", "lead can't restart its own seat"),
        ("lead", "restart ops --abandon", "only the owner abandons the coordinator's"),
        ("ops", "restart busy --abandon", "busy is working, and only the owner abandons a turn"),
        (
            "hand",
            "down",
            "only the owner, the coordinator or the operator stops the team; this call is hand",
        ),
        ("hand", "add spare", "only the owner, the coordinator or the operator adds a seat"),
        ("hand", "remove busy", "only the owner, the coordinator or the operator removes a seat"),
        ("hand", "restart busy", "only the owner or a `leads` seat runs this"),
    ],
)
def test_refusals(team, seat, words, refusal):
    result = inside(team, seat, *words.split())
    assert result.err.startswith(f"team {words.split()[0]}: {refusal}") and result.code == 1
    assert seats_of(team) == ["lead", "ops", "hand", "busy"]


def test_a_verb_without_a_right_does_not_load():
    with pytest.raises(TypeError, match="right"):
        Verb("purge", "delete it all")


def test_a_right_is_enforced_before_the_verbs_code_is_even_imported():
    verb = Verb("purge", "has no module", right=rights.PRUNE)
    with pytest.raises(Refused, match="only the owner"):
        invoke(verb, {}, Console(), Caller("coordinator", "lead"))


def test_a_front_end_claims_no_right_since_only_the_verbs_that_it_calls_are_checked():
    assert {verb.right for verb in VERBS.values() if verb.front_end} == {rights.ANYONE}


def test_a_dry_run_lists_each_right_that_its_caller_lacks(team):
    result = inside(team, "hand", "down", "--abandon", "--dry-run")
    assert result.code == 0 and result.out.count("! down would refuse: only the owner") == 2


def test_any_seat_may_look(team):
    assert inside(team, "hand", "status").code == 0
    assert inside(team, "hand", "peek", "lead").code == 0
    assert inside(team, "hand", "up", "--dry-run").out.startswith(
        "! up would refuse: only the owner"
    )


def test_clearing_its_variables_does_not_make_a_seat_the_owner(team):
    keep = [f"HOME={team.home}", f"PATH={team.env['PATH']}"]
    result = inside(team, "hand", "-i", *keep, BIN / "team", "up", program="/usr/bin/env")
    assert result.err.endswith("this call is hand\n")


def test_a_lead_adds_a_seat_with_the_owners_variables_and_none_of_its_own(box):
    start(box, SPARE_KEY="the owner's")
    own = ["SPARE_KEY=the lead's", "CODEX_HOME=/lead", "LC_TIME=lead"]
    assert inside(box, "lead", *own, BIN / "team", "add", "spare", program="/usr/bin/env").code == 0
    variables = environment_of(box, "spare")
    assert variables["SPARE_KEY"] == "the owner's" and not {"CODEX_HOME", "LC_TIME"} & set(
        variables
    )


def test_a_lead_stops_the_team_but_no_lead(box):
    start(box)
    assert inside(box, "ops", "restart", "hand").code == 0
    stays = "left running; only the owner stops the coordinator's or the operator's seat"
    assert inside(box, "ops", "down").session == (
        f"lead: {stays}\nops: {stays}\nhand: stopped\nbusy: stopped\nwatch: stopped\n"
        "session beacon: not stopped, 2 agents left in it\nexit 0\n"
    )


def test_a_lead_of_another_session_acts_on_its_own(box):
    box.declare(errand_seat(box, "lead"), "hand")
    assert [box.team("up", *aim).code for aim in ([], ["--session", "other"])] == [0, 0]
    assert box.team("down").code == 0
    assert "hand: stopped\n" in inside(box, "lead", "down").out


def test_an_unapproved_edit_makes_no_seat_a_lead(box):
    start(box)
    box.write(box.file.read_text().replace("coordinator: lead", "coordinator: hand"))
    assert inside(box, "hand", "down").code == 1


def test_a_command_below_an_agent_is_not_the_owners(box):
    box.declare("a")
    agent = box.program("claude", '#!/bin/sh\nteam "$@"\nexit $?\n')
    assert box.team("up", program=agent).session == (
        f"team up: only the owner runs `up`, {OUTSIDE};"
        " this call is unplaced (it is run by an agent (claude) outside tmux)\nexit 1\n"
    )
