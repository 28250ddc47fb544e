"""`team answer` on the real CLIs. A command adds a line to a file, so each run of it counts."""

import json
import random
import time
from collections import Counter
from contextlib import suppress

import pytest

from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli

PANE_YES = {"claude-code": "1", "codex": "y", "opencode": "Enter"}
RACED = ["claude-code", "codex", pytest.param("opencode", marks=pytest.mark.slow)]
OPTIONS = [{"label": "SQLite", "description": "A file"}, {"label": "Postgres", "description": "No"}]
QUESTION = {"question": "Which database?", "header": "Database", "options": OPTIONS}


def request_of(rig):
    rows = rig.team("status", "--json").json["rows"]
    return next(row.get("request") for row in rows if row["name"] == "ada")


def asked(rig, words):
    rig.team("send", "ada", "--", words)  # the request is the receipt that counts here
    # An id that comes from the screen changes while the CLI is still drawing that.
    return wait_for(lambda: (request := request_of(rig)) == request_of(rig) and request, 60)


def start_answer(rig, request, *words):
    return rig.start("answer", "ada", "--json", "--request", request["id"], *words, terminal=False)


def answer(rig, request, *words):
    return start_answer(rig, request, *words).wait().json["status"]


def runs(rig, name):
    return (rig.root / name).read_text().count("\n") if (rig.root / name).exists() else 0


def press(rig, key):
    rig.tmux("send-keys", "-t", rig.record("ada")["pane"], key)


def waiters(rig):
    lines = rig.command_lines().items()
    return [process for process, words in lines if any(it.endswith("waiter.py") for it in words)]


def model_was_told(rig, words):
    return wait_for(lambda: any(words in turn.request for turn in rig.turns()), 60)


def test_an_allow_runs_the_command_once_and_a_deny_never(rig, cli):
    if cli == "pi":
        pytest.skip("Pi asks for no permission")
    rig.up("lead", real_seat("ada", cli))

    first = asked(rig, "run `echo hush >> allowed`")
    assert first["command"] == "echo hush >> allowed"
    assert answer(rig, first, "allow") in ("allowed", *["sent"] * (cli == "copilot"))
    rig.until("ada", "idle")

    second = asked(rig, "run `echo hush >> denied`")
    assert answer(rig, first, "allow") == "refused"
    assert answer(rig, second, "deny", "not", "on", "Fridays") == "denied"
    model_was_told(rig, "not on Fridays")
    rig.until("ada", "idle")

    assert (runs(rig, "allowed"), runs(rig, "denied"), request_of(rig)) == (1, 0, None)
    assert second["id"] in rig.log and "hush" not in rig.log and "Fridays" not in rig.log


@pytest.mark.slow
@pytest.mark.parametrize("cli", PANE_YES)
def test_a_yes_in_the_pane_closes_the_request_while_the_command_runs_on(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    request = asked(rig, "run `echo >> ran; until [ -e gate ]; do sleep 0.1; done`")
    rig.until("ada", "permission")
    wait_for(lambda: press(rig, PANE_YES[cli]) or time.sleep(1) or runs(rig, "ran"))
    assert (request_of(rig), answer(rig, request, "deny")) == (None, "refused")
    press(rig, "C-u")
    (rig.root / "gate").touch()
    rig.until("ada", "idle")
    wait_for(lambda: not waiters(rig))

    long = f"echo >> slow; : {'word ' * 1500}; until [ -e later ]; do sleep 0.1; done"
    rig.teach(["go on", "", [f"run `{long}`"]])
    request = asked(rig, "go on")
    assert (request["command"], answer(rig, request, "allow")) == (long, "allowed")
    wait_for(lambda: runs(rig, "slow"))


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude-code"])
def test_an_edit_and_a_plan_are_answered_and_a_draft_is_kept(rig, cli):
    notes = {"file_path": str(rig.root / "notes"), "content": "one\ntwo\n"}
    loading = 'call ToolSearch {"query": "select:EnterPlanMode,ExitPlanMode"}'
    planning = ["call EnterPlanMode {}", "call ExitPlanMode {}"]
    orders = [f"call Write {json.dumps(notes)}", loading]
    rig.teach(["take notes", "", orders], ["Tool loaded", "", planning])
    rig.up("lead", real_seat("ada", cli))
    rig.tell("ada", "take notes; hold until typed")
    rig.type_into("ada", "half a thought", enter=False)
    rig.release("typed")

    edit = wait_for(lambda: request_of(rig), 60)
    assert edit["command"] == f"file_path: {notes['file_path']}\ncontent: one\n  two\n  "
    assert (answer(rig, edit, "allow"), runs(rig, "notes")) == ("allowed", 2)
    plan = wait_for(lambda: request_of(rig), 60)
    assert (plan["tool"], answer(rig, plan, "allow")) == ("ExitPlanMode", "allowed")
    rig.until("ada", "unsent")
    assert "❯ half a thought" in rig.screen("ada").replace("\xa0", " ")


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude-code", "opencode"])
def test_a_waiting_hook_is_small_and_ends_with_its_cli(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    asked(rig, "run `echo >> ran`")
    (waiter,) = wait_for(lambda: waiters(rig))
    assert waiter.memory_full_info().uss < 5e6
    waiter.parent().kill()
    wait_for(lambda: not waiters(rig))


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude-code", "opencode"])
def test_questions_take_choices_and_text(rig, cli):
    tool, many = ("question", "multiple")
    if cli == "claude-code":
        tool, many = ("AskUserQuestion", "multiSelect")
    texts = {"Which database?": False, "Which backups?": True, "Which name?": False}
    questions = [QUESTION | {"question": text, many: flag} for text, flag in texts.items()]
    rig.teach(["ask me", "", [f"call {tool} {json.dumps({'questions': questions})}"]])
    rig.up("lead", real_seat("ada", cli))

    request = asked(rig, "ask me")
    assert [each["text"] for each in request["questions"]] == list(texts)
    assert answer(rig, request, "2", "1,postgres", "Ünï; $(x)") == "answered"
    result = wait_for(lambda: rig.turns("ask me")[-1].result)
    assert all(words in result for words in ('Postgres\\"', "SQLite, Postgres", "Ünï; $(x)"))
    rig.until("ada", "idle")
    assert answer(rig, asked(rig, "ask me"), "deny") == "denied"


@pytest.mark.slow
@pytest.mark.parametrize(("cli", "tool"), [("gemini", "ask_user"), ("qwen", "ask_user_question")])
def test_a_question_on_the_screen_takes_a_choice(rig, cli, tool):
    question = QUESTION | ({"type": "choice"} if cli == "gemini" else {})
    rig.teach(["ask me", "", [f"call {tool} {json.dumps({'questions': [question]})}"]])
    rig.up("lead", real_seat("ada", cli))
    assert answer(rig, asked(rig, "ask me"), "postgres") in ("answered", "sent")
    assert "Postgres" in wait_for(lambda: rig.turns("ask me")[-1].result)


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude-code"])
def test_a_subagents_request_is_answered_unseen_and_shown_to_one_who_attaches(rig, cli):
    for name in ("unseen", "seen"):
        job = {"description": "d", "prompt": f"run `echo >> {name}`", "run_in_background": True}
        rig.teach([f"hand over {name}", "", [f"call Agent {json.dumps(job)}"]])
        if name == "unseen":
            rig.up("lead", real_seat("ada", cli))
        request = asked(rig, f"hand over {name}")
        assert request["command"] == f"echo >> {name}" and rig.reading("ada") != "permission"
        wait_for(lambda request=request: request["id"] in rig.log)
        if name == "seen":
            viewer = rig.start("-c", ATTACH, program="python")
            rig.until("ada", "permission")
            assert wait_for(lambda: request_of(rig)) == request
        assert answer(rig, request, "allow") == "allowed"
        rig.until("ada", "idle")
        assert runs(rig, name) == 1
    assert not viewer.has_ended


ATTACH = "import pty; pty.spawn(['team', 'attach', 'ada'])"


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("cli", RACED)
@pytest.mark.parametrize("seeds", [range(1), pytest.param(range(1, 71), marks=pytest.mark.slow)])
def test_an_answer_that_races_the_pane_runs_nothing_else(rig, cli, seeds):
    rig.up("lead", real_seat("ada", cli))
    print(cli, Counter(race(rig, cli, seed) for seed in seeds))
    wait_for(lambda: not waiters(rig))


def race(rig, cli, seed):
    """The agent asks twice. The pane and `team answer` both answer the first request."""
    dice, first, second = random.Random(f"{cli} {seed}"), f"run-{seed}", f"run-{seed}-too"
    word, is_yes = dice.choice(["allow", "deny"]), dice.random() < 0.7
    moment = dice.choice(["as it starts", "as it sends", "as it sends", "before"])
    rig.teach([f"race {seed};", "", [f"run `echo >> {first}`", f"run `echo >> {second}`"]])
    rig.release("next")
    request = asked(rig, f"race {seed}; hold until next")
    rig.until("ada", "permission")
    (rig.base / "next").unlink()  # so that the pane's own key can't meet the second request

    def answer_in_pane():
        press(rig, PANE_YES[cli] if is_yes else "Escape")
        rig.release("next")

    if moment == "before":
        key = PANE_YES[cli] if is_yes else "Escape"
        rig.press_at_dialog("ada", key, until=lambda: request_of(rig) != request)
        rig.release("next")
    running = start_answer(rig, request, word)
    if moment == "as it sends":
        while f"{request['id']}: the owner's" not in rig.log and not running.has_ended:
            time.sleep(0.002)
    if moment != "before":
        time.sleep(
            10 ** dice.uniform(-2.5, 0.2)
        )  # either side can win, on a quick or a busy machine
        answer_in_pane()
    status = running.wait().json["status"]
    if status == "uncertain":  # Escape and a letter at once read as one key, which does nothing
        answer_in_pane()
    has_ended = False
    with suppress(AssertionError):  # so that the failure tells the story
        has_ended = wait_for(lambda: is_over(rig, request), 40)

    story = f"seed {seed}: {word} {moment}, yes {is_yes}: {status}\n{rig.screen('ada')}"
    may_run = {"denied": {0}, "refused": {int(is_yes)}, "too-late": {int(is_yes)}}
    # Escape that comes after a yes interrupts the turn, perhaps before the command starts.
    may_run["allowed"] = {1} if is_yes else {0, 1}
    assert runs(rig, first) in may_run.get(status, {int(is_yes), int(word == "allow")}), story
    assert has_ended and runs(rig, second) == 0, story
    assert moment != "before" or status == "refused", story
    return status


def is_over(rig, first):
    """Deny the second request, and clear away a key of the pane's that came late."""
    row = next(row for row in rig.team("status", "--json").json["rows"] if row["name"] == "ada")
    if row.get("request") not in (None, first):
        answer(rig, row["request"], "deny")
    elif row["reading"] == "unsent":
        press(rig, "C-u")
    return row["reading"] == "idle"
