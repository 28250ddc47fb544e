"""A real CLI asks its owner, and the recap still has its answer after `down`."""

import json

import pytest

from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]


@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_a_seat_waits_for_its_owner_and_its_last_answer_lasts(make_rig, cli):
    rig = make_rig(cli)
    rig.up("lead", real_seat("ada", cli))
    order = "call send " + json.dumps({"seat": ["owner"], "words": "Which?", "wait": True})
    rig.tell("ada", order)
    wait_for(lambda: "ada has written to you" in rig.log, 60)
    assert rig.team("send", "ada", "apricots").out == "ada: delivered\n"
    wait_for(lambda: any("apricots" in (turn.result or "") for turn in rig.turns(order)), 60)
    assert rig.ask("ada", 'say "All done"') == "All done"
    assert rig.team("down").code == 0
    ada = rig.team("recap", "--json").json["seats"][1]
    assert (ada["last_answer"], ada["tokens"] > 0) == ("All done", True)
