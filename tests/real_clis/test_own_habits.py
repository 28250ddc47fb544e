"""Launch lines, hooks and keys as people have them, under which no success may be false."""

import pytest

from tests.support import model_stand_in
from tests.support.clis import kits
from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]

STOPPING_HOOK = """#!/bin/sh
case $(cat) in
*'"prompt"'*forbidden*) echo 'no fruit here' >&2; exit 2;;
*'"prompt"'*halting*) echo '{"continue": false, "stopReason": "no fruit here"}';;
esac
"""


def outcome(rig, words, seconds=60):
    asker = rig.start("send", "ada", "--wait", "--timeout", seconds, "--json", "--", words)
    result = asker.wait(seconds + 30).json
    return result["status"], result.get("source"), result.get("reply") or result.get("error", "")


def press(rig, key):
    rig.tmux("send-keys", "-t", rig.record("ada")["pane"], key)


def test_a_line_that_goes_on_after_the_cli_still_resumes(make_rig):
    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code", launch="claude || exec bash"))
    rig.ask("ada", "apricots")
    assert "resumed its conversation" in rig.team("restart", "ada", "--resume").err
    rig.ask("ada", "brambles")
    request = rig.turn("brambles").request
    assert "apricots" in request and "Rules for ada" in request


@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_a_launcher_that_drops_our_arguments_is_named_and_loses_nothing(rig, cli):
    def write_launcher(arguments):
        rig.program("mine", f"#!/bin/sh\n{kits()[cli].seat['launch']} {arguments}\n")

    write_launcher('"$@"')
    rig.up("lead", real_seat("ada", cli, launch="mine", model_from="launcher"))
    rig.ask("ada", "apricots")
    write_launcher("--no-daemon" if cli == "codex" else "")
    assert 'put "$@" after' in rig.team("doctor").out
    again = rig.team("restart", "ada", "--resume")
    assert again.code == 1 and 'put "$@" after' in again.session, again.session
    assert "resumed its" not in again.session and rig.team("status").code == 1
    write_launcher('"$@"')
    assert rig.team("up", "--resume").code == 0
    rig.ask("ada", "brambles")
    assert "apricots" in rig.turn("brambles").request


@pytest.mark.parametrize("cli", ["claude-code", "codex", "gemini"])
def test_a_prompt_that_a_hook_stops_is_neither_delivered_nor_delegated(rig, cli):
    kits()[cli].add_own_hook(rig, str(rig.program("own-hook", STOPPING_HOOK)))
    # Its rules come with a delegated prompt, and the stand-in runs the command that they quote.
    permissions = "unattended" if cli == "gemini" else "default"
    rig.up("lead", real_seat("ada", cli, permissions=permissions))
    rig.team("wait", "ada")
    assert rig.team("send", "ada", "halting").out == "ada: refused\n"
    assert outcome(rig, "halting")[:2] == ("refused", "cli")
    assert outcome(rig, 'say "brambles"') == ("answered", "cli", "brambles")
    for words in ("forbidden", "halting"):
        run = rig.team("delegate", "--like", "ada", "--json", words)
        assert (run.json["status"], run.code) == ("failed", 1), run.session
    assert rig.team("delegate", "--like", "ada", 'say "cherries"').code == 0


@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_with_hooks_off_the_records_tell_each_turn(rig, cli):
    off = {"claude-code": """--settings '{"disableAllHooks":true}'""", "codex": "--disable hooks"}
    rig.up("lead", real_seat("ada", cli, launch=f"{kits()[cli].seat['launch']} {off[cli]}"))
    status, source, cause = outcome(rig, "fail with 400")
    assert (status, source) == ("failed", "cli") and model_stand_in.FAILURE in cause
    assert outcome(rig, 'say "apricots"') == ("answered", "cli", "apricots")

    rig.until("ada", "idle")
    rig.type_into("ada", kits()[cli].clear, enter=False)
    rig.until("ada", "unsent")
    wait_for(lambda: rig.type_into("ada", "") or "apricots" not in rig.screen("ada"))
    assert outcome(rig, 'say "brambles"') == ("answered", "cli", "brambles")
    assert rig.team("restart", "ada", "--resume").code == 0
    assert outcome(rig, 'say "cherries"') == ("answered", "cli", "cherries")
    request = rig.turn("cherries").request
    assert "brambles" in request and "apricots" not in request


def test_where_only_the_screen_is_left_a_failure_is_still_no_answer(make_rig):
    rig = make_rig("codex")  # its own instructions leave no place for the launch's id
    line = "codex --disable hooks -c developer_instructions=terse"
    rig.up("lead", real_seat("ada", "codex", launch=line))
    assert outcome(rig, "fail with 400")[:2] == ("failed", "screen")
    assert outcome(rig, 'say "apricots"')[:2] == ("answered", "screen")


@pytest.mark.parametrize("rest", ["", "\nand more" * 3, " and more" * 200])
def test_a_prompt_that_is_put_back_in_vim_mode_holds_up_no_mail(make_rig, rest):
    rig = make_rig("claude-code")
    rig.configure(".claude/settings.json", {"editorMode": "vim"})
    rig.up("lead", real_seat("ada", "claude-code"))
    rig.tell("ada", f"hold until never {rest}")
    rig.turn("hold until never")
    press(rig, "Escape")
    wait_for(lambda: "INSERT" not in rig.screen("ada"))
    press(rig, "Escape")
    rig.until("ada", "unsent")
    assert outcome(rig, 'say "apricots"') == ("answered", "cli", "apricots")
    assert rig.turn("apricots").prompt.startswith("Message from")
    assert "never" not in rig.turn("apricots").prompt


def test_mail_is_sent_with_the_users_own_key(make_rig):
    def bind(key):
        bindings = {"enter": "chat:newline", key: "chat:submit"}
        rig.configure(
            ".claude/keybindings.json", {"bindings": [{"context": "Chat", "bindings": bindings}]}
        )

    rig = make_rig("claude-code")
    for key in ("ctrl+j", "meta+enter", "ctrl+enter", "shift+enter"):
        bind(key)
        rig.up("lead", real_seat("ada", "claude-code"))
        assert outcome(rig, 'say "apricots"') == ("answered", "cli", "apricots")
        assert "ada: stopped\n" in rig.team("down").out
    bind("ctrl+x s")
    rig.up()
    assert rig.team("send", "ada", "brambles").out == "ada: queued\n"
    assert rig.reading("ada") == "idle"


@pytest.mark.timeout(360)
def test_claude_codes_limit_retry_and_login_are_told_apart(make_rig):
    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code"))
    status, _, cause = outcome(rig, "hit the limit for 4 s")
    assert status == "failed" and "which resets in" in cause
    # Claude Code goes on by itself, a minute or more after the reset. Mail waits for that turn.
    assert outcome(rig, 'say "apricots"', 200) == ("answered", "cli", "apricots")

    assert outcome(rig, "fail with 401")[0] == "failed"
    assert "difference: ada is logged out" in rig.team("status").out
    assert rig.team("restart", "ada", "--abandon").code == 0
    rig.tell("ada", "break off")
    wait_for(lambda: "ada is retrying a request that failed" in rig.log, 60)


def test_the_question_about_claude_codes_own_worktree_is_named(make_rig):
    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code", launch="claude --worktree ww"))
    (rig.root / ".claude/worktrees/ww/draft").touch()
    assert "ada: sits at its own exit question" in rig.team("down").out


def test_a_long_answer_of_gemini_comes_whole_and_a_resize_leaves_it_free(make_rig):
    rig = make_rig("gemini")
    rig.up("lead", real_seat("ada", "gemini"))
    answer = "\n\n".join(f"Paragraph {number} of the answer." for number in range(40))
    assert outcome(rig, f'say "{answer}"') == ("answered", "cli", answer)
    pane = rig.record("ada")["pane"]
    rig.tmux("resize-window", "-t", pane, "-x", "70", "-y", "20")
    rig.until("ada", "idle")
    rig.tmux("select-pane", "-t", pane, "-T", "✦  Working… (beacon)")  # as a resize can leave it
    assert rig.reading("ada") == "idle"
