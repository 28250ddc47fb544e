"""Each real CLI's tokens against what the stand-in served, and its tool calls at a cap."""

import json
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from fnmatch import fnmatch
from itertools import pairwise

import pytest

from tests.real_clis.test_conversations import clear, crash
from tests.support.clis import PACKAGES
from tests.support.model_stand_in import CACHED, SUBAGENT_PROMPT, THOUGHT, TOKENS_IN, TOKENS_OUT
from tests.support.real_clis import offers, real_seat
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]

KINDS = ("input", "output", "cache_read", "cache_write")
ONE_REPLY = (TOKENS_IN - CACHED, TOKENS_OUT, CACHED, 0)
# Where ccusage leaves the reasoning out of the output, or the cached tokens in the input.
ONE_REPLY_BY_CCUSAGE = {
    "gemini": (TOKENS_IN - CACHED, TOKENS_OUT - THOUGHT, CACHED, 0),
    "opencode": (TOKENS_IN - CACHED, TOKENS_OUT - THOUGHT, CACHED, 0),
    "qwen": (TOKENS_IN, TOKENS_OUT, CACHED, 0),
}
ONE_REQUEST = TOKENS_IN + TOKENS_OUT


def used(rig):
    return rig.team("usage", "--json").json["total"]


def converse(rig, words):
    """One turn. A slow CLI may leave the receipt uncertain, and only the tokens matter here."""
    rig.team("send", "ada", words)
    rig.turn(words)
    rig.until("ada", "idle")


class Conversations:
    """Those of one test, which follow each other. Each is compared with what it was served."""

    def __init__(self, rig, cli, seats="ada"):
        self._rig, self._cli = rig, cli
        # A pattern for its seats, the replies before it, and `usage`'s flags.
        self._starts = [(seats, 0, [])]

    def begin(self, seat):
        now = datetime.now(UTC).isoformat()
        self._starts.append((seat, len(self._rig.served()), ["--since", now]))

    def _served(self):
        replies, bounds = self._rig.served(), [start for _, start, _ in self._starts]
        has_asides = offers(self._cli, "aside_tokens")
        counts = (
            sum(has_asides or not reply["is_aside"] for reply in replies[start:end])
            for start, end in pairwise([*bounds, None])
        )
        return [[count * tokens for tokens in ONE_REPLY] for count in counts]

    def _counted(self):
        """What its seat has used since each began, less what it has used since the next did."""

        def total(rows, seats, kind):
            return sum(row[kind] for row in rows if fnmatch(row["name"], seats))

        rows = [self._rig.team("usage", "--json", *it).json["used"] for *_, it in self._starts]
        return [
            [total(since, seats, kind) - total(after, seats, kind) for kind in KINDS]
            for (seats, *_), (since, after) in zip(self._starts, pairwise([*rows, []]), strict=True)
        ]

    def expect_as_served(self):
        with suppress(AssertionError):
            wait_for(lambda: self._counted() == self._served())
        assert self._counted() == self._served(), self._rig.served()
        assert all(map(any, self._served()))


def by_ccusage(rig, cli):
    program, name = PACKAGES / "slow/node_modules/.bin/ccusage", cli.removesuffix("-code")
    command = [*rig.enter, program, name, "daily", "--offline", "--json"]
    totals = json.loads(subprocess.check_output(command, env=rig.env))["totals"]
    names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
    return [totals.get(name, 0) for name in names]


@pytest.mark.timeout(600)
def test_tokens_are_those_served_through_a_subagent_a_kill_a_resume_and_a_clear(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    conversations = Conversations(rig, cli)
    if offers(cli, "subagent"):
        converse(rig, "start a subagent")
        wait_for(lambda: any(SUBAGENT_PROMPT in turn.request for turn in rig.turns()))
        wait_for(lambda: len(rig.turns()) >= 3)
    converse(rig, "apricots")
    wait_for(lambda: rig.has_saved("apricots"))
    conversations.expect_as_served()

    converse(rig, "brambles")
    wait_for(lambda: rig.has_saved("brambles"))
    crash(rig)
    conversations.expect_as_served()
    assert "resumed its conversation" in rig.up().err
    converse(rig, "cherries")
    conversations.expect_as_served()
    conversations.begin("ada")
    clear(rig, cli, "ada", "cherries")
    converse(rig, "damsons")
    assert rig.team("down").code == 0
    conversations.expect_as_served()
    assert (used(rig)["cost_usd"] is not None) == offers(cli, "cost")

    rig.teach(("elderberries", "", ['say "Noted."']))  # its rules, in the prompt, name commands
    conversations.begin("ada-delegate")
    assert rig.team("delegate", "--like", "ada", "elderberries").code == 0
    conversations.expect_as_served()
    rows = {row["name"]: row for row in rig.team("usage", "--json").json["used"]}
    assert rows.keys() == {"ada", "ada-delegate"}
    assert (rows["ada-delegate"]["cost_usd"] is not None) == offers(cli, "cost")
    replies = used(rig)["output"] // TOKENS_OUT
    assert list(map(used(rig).get, KINDS)) == [replies * tokens for tokens in ONE_REPLY]
    replies -= cli == "qwen"  # ccusage leaves out the request of its subagent
    one_reply = ONE_REPLY_BY_CCUSAGE.get(cli, ONE_REPLY)
    assert by_ccusage(rig, cli) == [replies * tokens for tokens in one_reply]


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
