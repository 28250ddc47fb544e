"""`team answer` for a request, on practice seats, which are answered by a key."""

import io
import sys

import pytest

from team.agents.signals import Question, Request
from team.authority.caller import Caller
from team.catalog import VERBS
from team.commands import decisions
from team.commands.invoke import invoke
from team.console import Console
from team.errors import UsageError
from team.mcp import tools
from tests.support import traces


def request_of(box):
    return box.team("status", "--json").json["rows"][1].get("request")


@pytest.fixture
def request_id(fake):
    fake.up("a", "b")
    fake.type_into("b", "ask")
    return request_of(fake)["id"]


def answer(fake, request_id, *words):
    return fake.team("answer", "b", "--request", request_id, *words, terminal=False)


def test_the_owner_is_told_the_next_step_everywhere(fake, request_id):
    asked = {"id": request_id, "tool": "practice", "command": "Do you want to proceed?"}
    assert request_of(fake) == asked
    assert "`team answer b` shows it" in fake.team("status").out
    assert "`team answer b`" in fake.team().out
    fake.reported(f"for practice, request {request_id} (for the owner); repair: team answer b")


@pytest.mark.parametrize(
    ("words", "typed", "outcome"),
    [
        (["allow"], "y", "allowed"),
        (["deny"], "yes", "denied"),
        ([], "allow", "allowed"),
        ([], "y", "allowed"),
        ([], "No", "denied"),
        (["allow"], "n", "nothing was sent"),
        ([], "", "nothing was sent"),
    ],
)
def test_at_a_terminal_it_is_shown_and_confirmed(
    fake, request_id, monkeypatch, words, typed, outcome
):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{typed}\n"))
    result = fake.team("answer", "b", *words)
    assert result.out.startswith(f"b asks (practice, request {request_id}):\n│ Do you want to")
    assert result.out.endswith(f"b: {outcome} (practice, request {request_id})\n")
    assert bool(result.code) == bool(request_of(fake)) == (outcome == "nothing was sent")


@pytest.mark.parametrize("typed", ["alow", "yes but not the second file"])
def test_a_slip_at_the_prompt_sends_nothing_and_prints_no_usage(
    fake, request_id, monkeypatch, typed
):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{typed}\n"))
    result = fake.team("answer", "b")
    assert "allow, or deny [why]; nothing was sent" in result.out and result.code == 1
    assert "Usage" not in result.session and request_of(fake)


def test_a_request_that_changes_while_the_owner_reads_it_is_left_alone(
    fake, request_id, monkeypatch
):
    class Slow:
        def readline(self):
            fake.type_into("b", "2ask")
            return "y\n"

    monkeypatch.setattr(sys, "stdin", Slow())
    result = fake.team("answer", "b", "allow")
    assert "was answered already, or has changed; nothing was sent" in result.out and result.code
    assert request_of(fake)["id"] != request_id and "done" not in fake.screen("b")


def test_a_script_must_name_the_request_and_can_use_it_once(fake, request_id):
    assert "--request <id>" in fake.team("answer", "b", "allow", terminal=False).out
    assert "would allow it once" in answer(fake, request_id, "allow", "--dry-run").out
    assert answer(fake, request_id, "allow", "--json").json["status"] == "allowed"
    fake.type_into("b", "ask")
    assert answer(fake, request_id, "allow", "--json").json["status"] == "refused"
    assert request_of(fake)


def test_a_reason_follows_as_a_message_and_records_hold_only_the_tool_and_id(fake, request_id):
    assert answer(fake, request_id, "deny", "too", "risky").code == 0
    fake.wait_for(lambda: "The owner denied this request: too risky" in fake.screen("b"))
    ledger = fake.place.data_store() / "ledger"
    assert traces.holding(ledger, request_id) and f"request {request_id}: denied" in fake.log
    for word in ("proceed", "risky"):
        assert not traces.holding(ledger, word) and word not in fake.log


@pytest.mark.parametrize("words", [["alow"], ["1"], ["allow", "it"], ["deny", "x" * 10_001]])
def test_a_slip_answers_nothing(fake, request_id, words):
    assert answer(fake, request_id, *words).code == 2 and request_of(fake)


@pytest.mark.parametrize("rank", ["coordinator", "operator", "seat", "unplaced"])
@pytest.mark.parametrize("names_it", [True, False])
def test_no_seat_answers(fake, request_id, rank, names_it):
    options = {"seat": "b", "dialog": "allow", "request": request_id if names_it else None}
    result = invoke(VERBS["answer"], options, Console(), Caller(rank, "a"))
    assert result.reason.startswith("only the owner answers a request") and request_of(fake)
    offered = [tool for tool in tools.listing(rank)["tools"] if tool["name"] == "answer"]
    assert not any("request" in tool["inputSchema"]["properties"] for tool in offered)


def test_a_question_takes_one_of_its_choices(fake):
    fake.up("a", "b")
    fake.type_into("b", "question")
    request = request_of(fake)
    assert request["questions"][0]["choices"] == ["Yes", "No"]
    for slip in ("allow", "3", "perhaps"):
        assert "a choice from 1 to 2, or deny" in answer(fake, request["id"], slip).err
    assert answer(fake, request["id"], "no", "--json").json["status"] == "answered"
    assert "denied" in fake.screen("b")


def test_a_number_that_is_another_choices_label_picks_neither():
    workers = Question("How many workers?", ("2", "4", "3"), takes_many=True)
    request = Request("1", "question", "", (workers,))
    for words in ("2", "1,2"):
        with pytest.raises(UsageError, match="more than one choice"):
            decisions.parse("b", request, words)
    picks = {"1": ("2",), "2.": ("4",), "4": ("4",), "3": ("3",), "1, 2.": ("2", "4")}
    for words, chosen in picks.items():
        assert decisions.parse("b", request, words).answers == (chosen,)


def test_a_key_that_has_no_effect_is_no_success_and_is_not_repeated(fake, request_id):
    pressed = []
    fake.pane("b").agent.press = pressed.append
    result = answer(fake, request_id, "allow", "--json")
    assert (result.json["status"], result.code, pressed) == ("uncertain", 1, ["1"])
