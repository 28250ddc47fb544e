"""What is particular to GitHub Copilot CLI."""

import json

import pytest

from tests.real_clis.test_conversations import clear
from tests.real_clis.test_restarts import exit_by_hand, innermost
from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]


def test_the_users_instructions_stay_and_a_sub_agents_turn_is_not_the_seats(make_rig):
    rig = make_rig("copilot")
    rig.configure("own/own.instructions.md", "Quinces")
    rig.env["COPILOT_CUSTOM_INSTRUCTIONS_DIRS"] = str(rig.home / "own")
    rig.up("lead", real_seat("ada", "copilot"))
    task = {"agent_type": "general-purpose", "name": "x", "description": "x", "prompt": "brambles"}
    assert rig.ask("ada", f"call task {json.dumps(task)}") == "The tool has answered."
    request = rig.turn("call task").request
    assert "Quinces" in request and "Read your rules in" in request
    assert "brambles" in [turn.prompt for turn in rig.turns()]
    assert 0 < rig.team("usage", "--json").json["seats"][1]["context_used"] < 100


def test_an_exit_after_a_clear_is_told_from_another_seats_sigterm(make_rig):
    rig = make_rig("copilot")
    rig.up("lead", real_seat("ada", "copilot"), real_seat("bob", "copilot"), restart="on-crash")
    for seat in ("ada", "bob"):
        rig.ask(seat, "apricots")
        clear(rig, "copilot", seat, "apricots")
    innermost(rig, "bob").terminate()
    exit_by_hand(rig, "copilot", "command")
    wait_for(lambda: "bob: restarted" in rig.log, 120)
    assert "ada: crashed" not in rig.log
