"""What is particular to Pi."""

import pytest

from tests.support.real_clis import real_seat

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]


def test_the_users_own_prompt_stays_and_usage_is_told(make_rig):
    rig = make_rig("pi")
    rig.configure(".pi/agent/APPEND_SYSTEM.md", "Quinces")
    rig.up("lead", real_seat("ada", "pi"))
    rig.ask("ada", "run `touch marker`")
    assert (rig.root / "marker").exists()  # and nobody was asked
    request = rig.turn("marker").request
    assert "Quinces" in request and "Rules for ada" in request
    usage = rig.team("usage", "--json").json["seats"][1]
    assert usage["cost_usd"] > 0 and 0 < usage["context_used"] < 100
