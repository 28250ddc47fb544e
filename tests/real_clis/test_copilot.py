"""What is particular to GitHub Copilot CLI."""

import json

import pytest

from tests.support.real_clis import real_seat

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
