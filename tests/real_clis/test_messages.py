import json

import pytest

from tests.support import model_stand_in
from tests.support.clis import kits
from tests.support.real_clis import offers, real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli

BODIES = [
    "one line",
    "three\nlines, and\nan é",
    "\n".join(f"line {number} of a long brief, {'x' * 70}" for number in range(210)),
    "/exit",
    "!touch marker",
    "ask @nobody",
    "costs $",
    "ends in \\",
]


def test_each_message_reaches_the_model_once_and_as_text(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    for body in BODIES:
        assert "Noted." in rig.ask("ada", body)
    prompts = [turn.prompt for turn in rig.turns("Message from")]
    assert [body in prompt for body, prompt in zip(BODIES, prompts, strict=True)] == [True] * 8
    assert not (rig.root / "marker").exists()


def test_an_answer_comes_whole(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    answer = "**Bold**, and taller than the pane:\n" + "\n".join(f"- {n}" for n in range(80))
    assert rig.ask("ada", f'say "{answer}"') == answer


@pytest.mark.parametrize(
    ("lead", "worker"),
    [
        ("claude-code", "codex"),
        pytest.param("codex", "claude-code", marks=pytest.mark.slow),
        *(
            pytest.param(cli, "codex", marks=pytest.mark.slow)
            for cli, kit in kits().items()
            if kit.is_slow and offers(cli, "tools")
        ),
    ],
)
def test_seats_use_their_tools_with_their_own_rights_and_no_dialog(make_rig, lead, worker):
    def call(seat, tool, /, **arguments):
        request = f"call {tool} {json.dumps(arguments)}"
        rig.ask(seat, request)
        return rig.turns(request)[-1].result

    rig = make_rig(lead, worker)
    rig.up(real_seat("ada", lead), real_seat("bob", worker), "rookie", operator="rookie")
    call("ada", "send", seat=["bob"], words="apricots")
    call("bob", "send", seat=["ada"], words="brambles")
    assert "apricots" in rig.turn("Message from ada").prompt
    assert "brambles" in rig.turn("Message from bob").prompt

    temporary = {"temporary": True, "like": "rookie"}
    refusal = call("bob", "add", until="result:b.md", **temporary)
    assert len(rig.state["sessions"]["beacon"]["seats"]) == 3, refusal
    assert "ready" in call("ada", "add", until="result:a.md", **temporary)
    assert len(rig.state["sessions"]["beacon"]["seats"]) == 4


def test_usage_shows_what_the_clis_report(make_rig):
    rig = make_rig("claude-code", "codex")
    rig.up("lead", real_seat("ada", "claude-code"), real_seat("bob", "codex"))
    rig.ask("ada", "hello")
    rig.ask("bob", "hello")

    def complete_usage():
        usage = rig.team("usage", "--json").json
        return len(usage["budgets"]) == 4 and usage["seats"][1]["cost_usd"] and usage

    usage = wait_for(complete_usage)
    used = {"session": model_stand_in.SESSION_USED, "weekly": model_stand_in.WEEKLY_USED}
    assert {(row["account"], row["window"], row["used"]) for row in usage["budgets"]} == {
        (account, *window) for account in ("anthropic", "openai") for window in used.items()
    }
    assert all(0 < seat["context_used"] < 100 for seat in usage["seats"][1:])
