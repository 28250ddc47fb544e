"""Each real CLI's tokens against what the stand-in served, and its tool calls at a cap."""

import json
import subprocess

import pytest

from tests.real_clis.test_conversations import clear, crash
from tests.support.clis import PACKAGES
from tests.support.model_stand_in import CACHED, SUBAGENT_PROMPT, TOKENS_IN, TOKENS_OUT
from tests.support.real_clis import offers, real_seat
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]

KINDS = ("input", "output", "cache_read", "cache_write")
# ccusage may leave their reasoning out of the output, or their cached tokens in the input.
_SORTED_OTHERWISE = ("gemini", "opencode", "qwen")
ONE_REQUEST = TOKENS_IN + TOKENS_OUT


def used(rig):
    return rig.team("usage", "--json").json["total"]


def converse(rig, words):
    """One turn. A slow CLI may leave the receipt uncertain, and only the tokens matter here."""
    rig.team("send", "ada", words)
    rig.turn(words)
    rig.until("ada", "idle")


def expect_as_served(rig, cli):
    """Returns the tokens of each kind."""

    def served():
        count = sum(offers(cli, "aside_tokens") or not each["is_aside"] for each in rig.served())
        return [count * tokens for tokens in (TOKENS_IN - CACHED, TOKENS_OUT, CACHED, 0)]

    def counted():
        return list(map(used(rig).get, KINDS))

    try:
        wait_for(lambda: counted() == served())
    except AssertionError:
        assert counted() == served(), rig.served()
    return served()


def by_ccusage(rig, cli):
    program, name = PACKAGES / "slow/node_modules/.bin/ccusage", cli.removesuffix("-code")
    command = [*rig.enter, program, name, "daily", "--offline", "--json"]
    totals = json.loads(subprocess.check_output(command, env=rig.env))["totals"]
    names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
    return [totals.get(name, 0) for name in names]


@pytest.mark.timeout(600)
def test_tokens_are_those_served_through_a_subagent_a_kill_a_resume_and_a_clear(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    if offers(cli, "subagent"):
        converse(rig, "start a subagent")
        wait_for(lambda: any(SUBAGENT_PROMPT in turn.request for turn in rig.turns()))
        wait_for(lambda: len(rig.turns()) >= 3)
    converse(rig, "apricots")
    wait_for(lambda: rig.has_saved("apricots"))
    expect_as_served(rig, cli)

    converse(rig, "brambles")
    wait_for(lambda: rig.has_saved("brambles"))
    crash(rig)
    expect_as_served(rig, cli)
    assert "resumed its conversation" in rig.up().err
    converse(rig, "cherries")
    clear(rig, cli, "ada", "cherries")
    converse(rig, "damsons")
    assert rig.team("down").code == 0
    expect_as_served(rig, cli)
    assert (used(rig)["cost_usd"] is not None) == offers(cli, "cost")

    rig.teach(("elderberries", "", ['say "Noted."']))  # its rules, in the prompt, name commands
    assert rig.team("delegate", "--like", "ada", "elderberries").code == 0
    tokens = expect_as_served(rig, cli)
    rows = {row["name"]: row for row in rig.team("usage", "--json").json["used"]}
    assert rows.keys() == {"ada", "ada-delegate"}
    assert (rows["ada-delegate"]["cost_usd"] is not None) == offers(cli, "cost")
    theirs = by_ccusage(rig, cli)
    theirs[2] += CACHED * (cli == "qwen")  # ccusage leaves out the request of its subagent
    assert theirs[2:] == tokens[2:] if cli in _SORTED_OTHERWISE else theirs == tokens


def test_a_cap_stops_the_tool_calls_and_raising_it_carries_on(rig, cli):
    if not offers(cli, "tools"):
        pytest.skip("this CLI takes no hook for one launch")
    seats = "lead", real_seat("ada", cli)
    calls = [f'call send {{"seat": ["owner"], "words": "step {n}"}}' for n in range(5)]
    rig.teach(("apricots", "", calls))
    rig.up(*seats, budgets={"caps": {"day": f"{2 * ONE_REQUEST + 1} tokens"}})
    rig.team("send", "ada", "apricots")
    wait_for(lambda: "today's cap is reached" in rig.log, 60)
    wait_for(lambda: "the watch" in rig.team("inbox", "ada").out, 60)
    rig.until("ada", "idle")
    steps = len(rig.team("inbox", "owner", "--json").json["messages"])
    # The third request passes the cap, and a CLI may record it only after its tool call.
    assert 1 <= steps <= 3
    if offers(cli, "halt"):
        assert len(rig.turns("apricots")) == steps + 1
    assert "stopped at a cap" in rig.team("send", "ada", "brambles").err
    assert not rig.turns("cut your last turn short")

    rig.declare(*seats, budgets={"caps": {"day": "10M tokens"}})
    rig.turn("cut your last turn short")
    rig.turn("brambles")
    assert len(rig.turns("cut your last turn short")) == 1
