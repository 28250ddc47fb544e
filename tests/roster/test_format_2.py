"""Format 2: what it works out, that an approval pins it, and one error for one mistake."""

import json
import random
import re

import jsonschema
import pytest

from team.approvals.approval import SeatIdentity
from team.roster import edit
from team.roster.document import compose
from team.roster.load import parse
from team.roster.schema import json_schema
from team.signatures.rule import SignatureRule
from tests.support.sandbox import ROOMY_MACHINE, copy_package
from tests.support.teams import place, problems_in, team_of

FOUR_LINES = """\
format: 2
seats:
  - {name: lead, cli: claude-code}
  - {name: builder, cli: codex, mode: task, count: 2}
"""
LONGER = """\
format: 2
seats:
  - name: lead
    cli: claude-code
    model: opus
  - {name: builder, cli: codex, mode: task, count: 2, env: [A_KEY]}
workspace:
  setup: [npm ci]
  limit: 4
landing:
  check: [npm test]
  timeout: 5m
resume: false
"""


def seat_with(fields):
    return parse(f"format: 2\nseats:\n- {{name: a, {fields}}}\n", place()).seats["a"]


def test_four_lines_are_a_whole_team():
    team = parse(FOUR_LINES, place(), placed=True)
    assert (team.project, team.session, team.leads) == ("beacon", "beacon", ("lead", "lead"))
    assert team.trust == ("~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees/beacon")
    assert [(s.label, s.role, s.vendor, s.launch, s.mode) for s in team.seats.values()] == [
        ("lead", "lead", "anthropic", "claude", "shared"),
        ("builder", "builder", "openai", "codex", "task"),
        ("builder-2", "builder", "openai", "codex", "task"),
    ]
    assert (team.resume, team_of().resume, team_of(resume=True).resume) == (True, False, True)
    assert parse(FOUR_LINES, place("other")).project == "other"
    assert team_of().workspace.path is None


def test_written_keys_win_and_trust_follows_them():
    more = "coordinator: b\ntrust: [~/notes]\nworkspace: {path: '../trees/{task}', base: dev}\n"
    seats = "seats: [{name: a, cli: codex}, {name: b, cli: codex}]\n"
    team = parse(f"format: 2\n{more}{seats}", place(), placed=True)
    assert (team.leads, team.workspace.base) == (("b", "b"), "dev")
    assert (team.trust[0], team.trust[-1]) == ("~/notes", "~/Code/trees")


@pytest.mark.parametrize(
    ("fields", "launch", "display"),
    [
        ("cli: claude-code", "claude", "claude-code"),
        ("cli: claude-code, model: opus", "claude --model opus", "Claude Opus"),
        ("cli: claude-code, model: 'opus[1m]'", "claude --model 'opus[1m]'", "Claude Opus"),
        ("cli: codex, model: gpt-6-sol", "codex --model gpt-6-sol", "GPT Sol 6"),
        ("cli: codex, launch: codex -m gpt-6-sol", "codex -m gpt-6-sol", "GPT Sol 6"),
        ("cli: codex, model: o9, launch: codex --oss", "codex --oss --model o9", "o9"),
        ("cli: codex, model: o9, launch: ./go, model_from: launcher", "./go", "o9"),
        ("cli: codex, model: $(id);x", "codex --model '$(id);x'", "$(id);x"),
        ("cli: codex, model: GPT Sol, version: 6, launch: codex", "codex", "GPT Sol 6"),
    ],
)
def test_the_model_is_said_once(fields, launch, display):
    seat = seat_with(fields)
    assert (seat.launch, seat.display) == (launch, display)


@pytest.mark.parametrize(
    ("fields", "accepted", "refused"),
    [
        ("", ["claude-code", "Claude Haiku 5"], ["Claude 0", "Anything 5"]),
        (", model: opus", ["Claude Opus", "Claude Opus 5.5"], ["Claude Haiku 5", "Claude Opus x"]),
        (", model: claude-opus-5-5", ["Claude Opus 5.5"], ["Claude Opus", "Claude Opus 5"]),
    ],
)
def test_a_signature_may_name_whichever_model_the_file_leaves_open(fields, accepted, refused):
    seat = seat_with(f"cli: claude-code{fields}")
    former = SeatIdentity(seat.display, seat.role, seat.model, seat.version)
    rule = SignatureRule(team_of().identity.commits, [former])
    signs = [each for each in accepted + refused if not rule.violation(f"x\n\nAgent: {each} · a")]
    assert signs == accepted
    assert rule.violation(f"x\n\nAgent: {accepted[-1]} · b")


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("format: 2\n", "", "line 1: format is required: write `format: ` and then 1 or 2"),
        ("format: 2", "format: 1", "line 1: format 1 needs many more keys: write `format: 2`"),
        ("name: lead", "name:lead", "line 3: unknown field .*write `name: ` and then a name"),
        ("lead,", "lead", 'line 3: a "," is expected'),
        (", cli: codex", "", "line 4: seat builder: cli is required: .* one of: .*codex"),
        ("claude-code", "claude", 'line 3: .*did you mean "claude-code"'),
        (
            "code}",
            "code, count: 2}",
            "line 3: the first seat leads, .*count: put another seat first",
        ),
        ("code}", "code, model: Claude Opus}", "line 3: .* as in `model: opus`"),
        ("code}", "code, model: opus, version: 5}", "line 3: .*remove version"),
        ("2}", "2, model: a, launch: codex -m b}", "line 4: .*remove one of them"),
        ("2}", "2, model: a, launch: 'codex #'}", "line 4: .*write it in the line"),
        ("2}\n", "2}\ntrust: [.]\n", 'line 5: trust: .*write "." from / or ~/'),
        ("2}\n", "2}\ntrust: [~/]\n", "line 5: trust: .*the whole home"),
        ("2}\n", "2}\nworkspace: {path: '../../Code/{task}'}\n", "line 5: .*folder of their own"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_repair(old, new, error):
    (problem,) = problems_in(FOUR_LINES.replace(old, new), placed=True)
    assert re.match(error, problem), problem


def slips(word, chance):
    at = chance.randrange(len(word))
    yield word[:at] + word[at + 1 :]
    yield word[:at] + chance.choice("abcxyz") + word[at:]
    yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
    yield from (word.capitalize(), f"[{word}]", "")


@pytest.mark.parametrize("good", [FOUR_LINES, LONGER])
def test_one_mistake_gets_one_error(good):
    chance, refused, faults = random.Random(14), 0, []
    for word in re.finditer(r"[\w-]{2,}|\d|[:,]|(?<=:) ", good):
        line = good.count("\n", 0, word.start()) + 1
        for slip in slips(word[0], chance) if word[0][0].isalnum() else [""]:
            text = good[: word.start()] + slip + good[word.end() :]
            if problems := problems_in(text, placed=True):
                refused += 1
                named = re.match(r"line (\d+): ", problems[0])
                # The parser may notice only on the next line, and then says to look above.
                lines = (line, line + 1) if "line above" in problems[0] else (line,)
                if len(problems) > 1 or not named or int(named[1]) not in lines:
                    faults.append((text.splitlines()[line - 1], problems))
    assert faults == [] and refused > 80


def test_the_json_schema_knows_both_formats():
    for text in (FOUR_LINES, LONGER):
        jsonschema.validate(compose(text).plain(), json_schema())
    for old, new in (("format: 2", "format: 1"), (", cli: codex", ""), ("task", "tusk")):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(compose(FOUR_LINES.replace(old, new)).plain(), json_schema())


def test_one_seat_of_a_count_is_edited_and_the_others_stay_as_they_were():
    seats = parse(FOUR_LINES, place()).seats
    stopped = edit.set_stopped(FOUR_LINES, place(), "builder-2", True)
    assert stopped.endswith("  - {name: builder-2, cli: codex, mode: task, stopped: true}\n")
    for name in ("builder", "builder-2"):
        without = edit.remove_seat(FOUR_LINES, place(), name)
        assert parse(without, place()).seats.keys() == seats.keys() - {name}
        restored = edit.restore_seat(without, place(), FOUR_LINES, name)
        assert parse(restored, place()).seats == seats


def test_the_base_is_signed_and_stays_until_its_branch_is_gone(box):
    def summary():
        return box.team("approve", "--show").out

    box.write(FOUR_LINES)
    box.approve()
    box.git("switch", "-qc", "feature")
    assert "tasks land on main," in summary() and "Nothing in it needs a new approval" in summary()
    box.write(FOUR_LINES + "limits: {temporary: 1}\n")
    assert "Needs a new approval: `limits` changed." in summary()
    box.approve()
    box.git("commit", "-q", "--allow-empty", "-m", "Only on the feature")
    assert box.team("worktree", "new", "fix").code == 0
    assert box.git("rev-parse", "fix") == box.git("rev-parse", "main")
    box.git("branch", "-m", "main", "trunk")
    box.git("switch", "-q", "trunk")
    assert "`workspace` changed" in summary() and "tasks land on trunk," in summary()

    (record,) = (box.home / ".config/team").glob("beacon-*/approval.json")
    stored = json.loads(record.read_text())
    stored["derived"]["base"] = "feature"
    record.write_text(json.dumps(stored))
    assert "signature does not verify" in summary()


def test_an_upgrade_moves_no_signed_value_of_a_seat(box):
    seats = "- {name: lead, cli: practice}\n- {name: ada, cli: practice, count: 2}\n"
    box.write(f"format: 2\nmachine: {json.dumps(ROOMY_MACHINE)}\nseats:\n{seats}")
    box.approve()
    copy_package(box.base / "newer")
    profile = box.base / "newer/team/agents/practice/profile.yaml"
    text = profile.read_text().replace("launch: team-practice", "launch: env NEW=1 team-practice")
    profile.write_text(re.sub(r"(?m)^vendor: .*", "vendor: acme", text))
    box.env["PYTHONPATH"] = str(box.base / "newer")

    def launch_in_force():
        code = "from team.project import Project; from team.roster.find import find\n"
        code += "print(Project(find(None)).team.seats['ada'].launch, end='')"
        return box.team("-c", code, program="python").out

    changed = "seat lead changed; seat ada changed; seat ada-2 changed"
    up = box.team("up")
    assert up.code == 1 and changed in up.err and not box.state_file.exists(), up.session
    assert changed in box.team("status").out
    assert launch_in_force() == "team-practice"
    # Neither an edit of the file nor the signing of a mark lets the new values in.
    box.write(box.file.read_text() + "# a comment\n")
    assert launch_in_force() == "team-practice"
    code = "from team.approvals.approval import set_stopped; from team.roster.find import find\n"
    code += "set_stopped(find(None), 'ada-2', True)"
    assert box.team("-c", code, program="python").code == 0
    assert launch_in_force() == "team-practice"

    shown = box.team("approve", "--show").out
    assert (
        f"""\
This version of team works out other values than those that you signed:
  lead, ada, ada-2: launch was "team-practice", and is now "env NEW=1 team-practice"
  lead, ada, ada-2: vendor was "practice", and is now "acme"
  lead, ada, ada-2: account was "practice", and is now "acme"
Needs a new approval: {changed}.
"""
        in shown
    ), shown
    box.approve()
    planned = box.team("up", "--dry-run").out
    assert "env NEW=1 team-practice" in planned and "changed" not in planned

    (record,) = (box.home / ".config/team").glob("beacon-*/approval.json")
    record.write_text(record.read_text().replace("NEW=1", "NEW=2"))
    assert "signature does not verify" in box.team("status").out
