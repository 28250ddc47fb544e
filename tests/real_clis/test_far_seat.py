"""A real CLI on a real SSH host: its hooks, its tools, its requests and its conversation."""

import pytest

from tests.real_clis.test_usage import Conversations
from tests.support.audits import assert_clean
from tests.support.mail import bodies, recording_seat
from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_a_far_cli_answers_asks_and_resumes(make_rig, make_lab, cli):
    def row(verb, rows):
        return rig.team(verb, "--json").json[rows][1]

    rig = make_rig(cli)
    lab = make_lab(rig)
    host = lab.add("big")
    folder = host.home / ".local/state/team/clones/beacon/seats/ada"
    host.install(cli, trusted=[folder.parents[1], folder])
    rig.up(recording_seat(rig, "lead"), real_seat("ada", cli, host="big"), hosts=lab.declared)
    assert rig.ask("ada", 'say "apricots"') == "apricots"

    rig.ask("ada", 'call send {"seat": ["lead"], "words": "brambles"}')
    wait_for(lambda: bodies(rig, "lead") == ["brambles"], 60)

    rig.tell("ada", "run `hostname > allowed`")
    request = wait_for(lambda: row("status", "rows").get("request"), 120)
    assert rig.team("answer", "ada", "--request", request["id"], "allow").code == 0
    rig.until("ada", "idle")
    assert (folder / "allowed").read_text() == "big\n"
    assert row("usage", "seats")["context_used"] is not None
    Conversations(rig, cli).expect_as_served()

    assert "resumed its conversation" in rig.team("restart", "ada", "--resume").err
    rig.ask("ada", "probe")
    assert "apricots" in rig.turn("probe").request
    assert rig.team("down", "--wait").code == 0
    Conversations(rig, cli).expect_as_served()
    assert_clean(rig)
