"""What became of a turn is the CLI's word. Each test takes one seat through several endings."""

import re
from contextlib import suppress

import psutil
import pytest

from tests.support import herdr_double, model_stand_in
from tests.support.clis import kits
from tests.support.real_clis import offers, real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli

# It refuses a prompt, and once makes a turn go on.
OWN_HOOK = """#!/bin/sh
case $(cat) in
*'"prompt"'*forbidden*) echo 'no fruit here' >&2; exit 2;;
*'"stop_hook_active":false'*unfinished*)
    echo '{"decision": "block", "reason": "The answer is not done."}';;
esac
"""


def ask(rig, words):
    return rig.start("send", "ada", "--wait", "--json", "--", words)


def outcome(asker):
    result = asker.wait().json
    assert result["exit"] == (result["status"] != "answered")
    return result["status"], result.get("source"), result.get("reply") or result.get("error", "")


def press_escape(rig):
    """Again, for a CLI that asks for a second press."""
    rig.tmux("send-keys", "-t", rig.record("ada")["pane"], "Escape")
    wait_for(lambda: not re.search("esc (?:esc|interrupt)", rig.screen("ada")))
    if "esc again" in rig.screen("ada"):
        rig.tmux("send-keys", "-t", rig.record("ada")["pane"], "Escape")


def configure_codex(rig, lines):
    rig.configure(".codex/config.toml", (rig.home / ".codex/config.toml").read_text() + lines)


def add_own_hook(rig, cli):
    rig.program("own-hook", OWN_HOOK)
    kits()[cli].add_own_hook(rig, str(rig.bin / "own-hook"))


def test_a_turn_that_fails_is_refused_or_is_interrupted_is_no_answer(rig, cli):
    add_own_hook(rig, cli)
    rig.up("lead", real_seat("ada", cli))

    rig.team("wait", "ada")
    refused = rig.team("send", "ada", "forbidden")
    state = "refused" if offers(cli, "refusal") else "uncertain"
    assert (refused.out, refused.code) == (f"ada: {state}\n", 1), refused.session
    if not offers(cli, "cause"):
        assert "`team peek ada` shows why" in refused.err
        wait_for(lambda: "no fruit here" in rig.team("peek", "ada").out)
    elif state == "refused":
        assert "no fruit here" in refused.err
    assert rig.team("inbox", "--json").json["messages"][0]["state"] == state

    status, source, cause = outcome(ask(rig, "fail with 400"))
    assert (status, source) == ("failed", "cli") and model_stand_in.FAILURE in cause
    wait_for(lambda: "ada's turn failed" in rig.log)

    asker = ask(rig, "hold until never")
    rig.turn("hold until never")
    press_escape(rig)
    assert outcome(asker)[:2] == ("interrupted", "cli")

    assert outcome(ask(rig, 'say "brambles"')) == ("answered", "cli", "brambles")
    assert rig.turns("forbidden") == []


@pytest.mark.slow
def test_an_answer_belongs_to_its_own_message(rig, cli):
    add_own_hook(rig, cli)
    permissions = "default" if cli == "claude-code" else "unattended"
    rig.configure(
        ".claude/settings.json", {"permissions": {"defaultMode": "default", "allow": ["Bash"]}}
    )
    rig.up("lead", real_seat("ada", cli, permissions=permissions))

    askers = {word: ask(rig, f'say "{word}"') for word in ("apricots", "brambles")}
    for word, asker in askers.items():
        assert outcome(asker) == ("answered", "cli", word)

    asker = ask(rig, "run `touch begun; sleep 600`")
    wait_for((rig.root / "begun").exists)
    press_escape(rig)
    assert outcome(asker)[:2] == ("interrupted", "cli")
    assert outcome(ask(rig, "run `true`")) == ("answered", "cli", "The tool has answered.")

    if offers(cli, "empty_answer"):
        assert outcome(ask(rig, "say nothing")) == ("answered", "cli", "")
    if cli in ("claude-code", "codex"):
        assert outcome(ask(rig, 'say "unfinished"')) == ("answered", "cli", "unfinished")
        assert "The answer is not done." in rig.turns()[-1].request

    rig.until("ada", "idle")
    rig.type_into("ada", kits()[cli].clear, enter=False)
    rig.until("ada", "unsent")
    wait_for(lambda: rig.type_into("ada", "") or "has answered" not in rig.screen("ada"))
    assert outcome(ask(rig, 'say "cherries"')) == ("answered", "cli", "cherries")
    request = rig.turn("cherries").request
    assert "apricots" not in request and ("Rules for ada" in request or "your rules" in request)


@pytest.mark.slow
@pytest.mark.parametrize("words", ["fail with 401", "fail with 500", "break off"])
def test_codex_tells_of_each_kind_of_failure(make_rig, words):
    rig = make_rig("codex")
    retries = "request_max_retries = 0\nstream_max_retries = 0\nwire_api"
    config = rig.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("wire_api", retries))
    rig.up("lead", real_seat("ada", "codex"))
    assert outcome(ask(rig, words))[:2] == ("failed", "cli")


def test_a_codex_that_shows_no_turn_is_not_free_and_its_limit_ends_when_it_resets(make_rig):
    rig = make_rig("codex")
    configure_codex(rig, "[tui]\nterminal_title = []\nanimations = false\n")
    rig.up("lead", real_seat("ada", "codex"))

    rig.tell("ada", "stall until later")
    wait_for(lambda: model_stand_in.FIRST_WORDS in rig.screen("ada"))
    assert rig.team("send", "ada", "apricots").out == "ada: queued\n"
    assert rig.reading("ada") == "working"
    rig.release("later")
    rig.turn("apricots")

    status, _, cause = outcome(ask(rig, "hit the limit for 8 s"))
    assert status == "failed" and "which resets in" in cause
    assert rig.team("send", "ada", "brambles").out == "ada: queued\n"
    rig.turn("brambles")
    assert "ada is stopped at a usage limit, which resets in" in rig.log


@pytest.mark.slow
def test_a_seat_that_has_answered_can_be_stopped_though_herdr_lags(make_rig):
    rig = make_rig("codex")
    herdr_double.install(rig, grace=0, lag=600)
    rig.up(real_seat("ada", "codex"), multiplexer="herdr")
    asker = ask(rig, "hold until later")
    rig.turn("hold until later")
    rig.until("ada", "working")
    rig.release("later")
    assert outcome(asker) == ("answered", "cli", "Noted.")
    down = rig.team("down")
    assert "ada: stopped\n" in down.out, down.session


@pytest.mark.slow
def test_a_ready_codex_takes_prompts_while_a_server_hangs(make_rig):
    rig = make_rig("codex")
    server = '[mcp_servers.mute]\ncommand = "sleep"\nargs = ["600"]\nstartup_timeout_sec = 600\n'
    configure_codex(rig, server)
    rig.up("lead", real_seat("ada", "codex"))
    assert rig.team("send", "ada", "apricots").out == "ada: delivered\n"
    assert outcome(ask(rig, 'say "brambles"')) == ("answered", "cli", "brambles")
    assert "ada: stopped\n" in rig.team("down").out


@pytest.mark.slow
def test_spend_never_falls(make_rig):
    def spend_after_a_turn(before):
        def risen():
            seats = {seat["name"]: seat for seat in rig.team("usage", "--json").json["seats"]}
            cost = seats["ada"]["cost_usd"] or 0
            assert cost >= before
            return cost > before and cost

        rig.ask("ada", "hello")
        return wait_for(risen)

    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code"))
    first = spend_after_a_turn(0)
    spent = spend_after_a_turn(spend_after_a_turn(first))
    for process in rig.processes():
        with suppress(psutil.NoSuchProcess):
            process.kill()
    rig.up()
    spent = spend_after_a_turn(spent)
    assert rig.team("restart", "ada", "--resume").code == 0
    assert spend_after_a_turn(spent) - spent < 2.5 * first  # and nothing is counted twice
