"""From a fresh clone to a change on main, at a terminal that counts each command and key."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.own_terminal import OwnTerminal
from tests.support.real_clis import answer_trust
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli

CLAUDE, CODEX = "claude-code", "codex"
PAGE = Path(__file__).parents[2] / "docs/team-file.md"
FIRST_EXAMPLE = re.search(r"(?s)```yaml\n(.*?)```", PAGE.read_text())[1]
# Each project's test leaves a mark in the home, with what the task wrote.
PYTHON = {
    "pyproject.toml": '[project]\nname = "beacon"\nversion = "1"\n',
    "tests/test_note.py": """\
import pathlib, unittest
class Note(unittest.TestCase):
    def test_it(self):
        (pathlib.Path.home() / "tested").write_text(pathlib.Path("note.txt").read_text())
""",
}
NODE = {
    "package.json": json.dumps(
        {"scripts": {"test": "node test.js"}, "dependencies": {"mark": "file:./mark"}}
    ),
    "mark/package.json": '{"name": "mark", "version": "1.0.0"}',
    "mark/index.js": 'module.exports = require("os").homedir() + "/tested"',
    "test.js": 'require("fs").copyFileSync("note.txt", require("mark"))',
}
TRUST_KEYS = {CLAUDE: ["Down", "Enter"], CODEX: ["Enter"]}
QUESTIONS = {CLAUDE: "Yes, I trust", CODEX: "Trust and continue"}
# Each CLI's own way to edit a file, for which the first team file's permissions are enough.
EDITS = {
    CLAUDE: 'call Write {"file_path": "note.txt", "content": "hello\\n"}',
    CODEX: "run in the sandbox `echo hello > note.txt`",
}
SIGNATURES = {CLAUDE: r"Claude \w+ [\d.]+", CODEX: r"GPT \w+ [\d.]+"}


class Owner:
    """A person at a shell, who can only run commands and press keys."""

    def __init__(self, rig):
        self.commands, self.keys = [], []
        self.terminal = OwnTerminal(rig, shlex.join([*rig.enter, "env", "PS1=$ ", "sh"]), rows=50)

    def run(self, *words):
        self.commands.append(" ".join(words[:3] if words[1:2] == ("task",) else words[:2]))
        self.terminal.press("-l", f"clear; {shlex.join(words)}; echo exit=$?\n")

    def press(self, *keys):
        self.keys += keys
        self.terminal.press(*keys)

    def sees(self, pattern):
        with suppress(AssertionError):
            wait_for(lambda: re.search(f"{pattern}|exit=\\d", self.terminal.text), 90)
        assert re.search(pattern, text := self.terminal.text), text

    def trusts(self, cli):
        self.sees(QUESTIONS[cli])
        self.keys += answer_trust(lambda: self.terminal.text, self.terminal.press, QUESTIONS[cli])


def fresh_clone(make_rig, files, *clis):
    # By default, Codex's sandbox may write anywhere under /tmp.
    rig = make_rig(*clis, trusted=False, parent="/var/tmp")
    if psutil.disk_usage(str(rig.base)).free < 11e9:
        pytest.skip("a team file that nobody has edited wants 10 GB of free disk")
    # Other tests load the machine, which `up` would rightly refuse.
    (rig.bin / "sitecustomize.py").write_text("import os\nos.getloadavg = lambda: (0, 0, 0)\n")
    rig.env["PYTHONPATH"] = str(rig.bin)
    if CODEX in clis:  # its sandbox would put a `.git` in /tmp for a moment, above other tests
        codex = rig.home / ".codex/config.toml"
        codex.write_text("sandbox_workspace_write.exclude_slash_tmp = true\n" + codex.read_text())
    for name, text in files.items():
        (rig.root / name).parent.mkdir(exist_ok=True)
        (rig.root / name).write_text(text)
    rig.git("add", "-A")
    rig.git("commit", "-qm", "A small project")
    rig.git("clone", "-q", rig.root.rename(rig.base / "origin"), rig.root, cwd=rig.base)
    return rig


def teach(rig, cli):
    rig.teach(("Your task is add-a-note", "", [EDITS[cli], "call task_done {}"]))


def case(files, clis, chosen, *marks):
    name = "-".join(("python" if files is PYTHON else "node", *clis))
    return pytest.param(files, clis, chosen, marks=marks, id=name)


@pytest.mark.parametrize(
    ("files", "clis", "chosen"),
    [
        case(PYTHON, [CLAUDE], None),
        case(PYTHON, [CODEX], None, pytest.mark.slow),
        case(PYTHON, [CLAUDE, CODEX], None, pytest.mark.slow),
        case(NODE, [CLAUDE], None, pytest.mark.slow),
        case(NODE, [CODEX], None, pytest.mark.slow),
        case(NODE, [CLAUDE, CODEX], CODEX, pytest.mark.slow),
    ],
)
def test_two_commands_put_a_tested_change_on_main(make_rig, files, clis, chosen):
    rig = fresh_clone(make_rig, files, *clis)
    owner = Owner(rig)
    cli = chosen or clis[0]
    teach(rig, cli)
    owner.run("team", "do", "Add a note", *(["--cli", chosen] if chosen else []))
    owner.sees(r"Type the number of seats \(3\)")
    written = rig.file.read_text()
    owner.press("3", "Enter")
    owner.trusts(cli)
    owner.sees("exit=0")
    owner.sees(r"add-a-note: builder\S* has started on it")
    owner.sees("team task accept add-a-note")

    wait_for(lambda: re.search("waits for your review|is blocked|at a dialog: perm", rig.log), 90)
    assert "`team task accept add-a-note`" in rig.team().out, rig.log
    owner.run("team", "task", "accept", "add-a-note")
    wait_for(lambda: re.search(": landed as|sent back|nothing can land", rig.log), 90)
    assert rig.git("diff", "--name-only", "origin/main", "main") == "note.txt\n", rig.log
    assert (rig.home / "tested").read_text() == "hello\n"
    assert re.search(f"Agent: {SIGNATURES[cli]} · builder", rig.git("log", "-1", "main^2"))
    assert rig.team("commits", "check", "origin/main..main").code == 0
    assert (rig.file.read_text(), rig.git("status", "--porcelain")) == (written, "")
    assert owner.commands == ["team do", "team task accept"]
    assert owner.keys == ["3", "Enter", *TRUST_KEYS[cli]]


def test_the_manuals_first_team_lands_a_task_that_its_lead_files(make_rig):
    rig = fresh_clone(make_rig, PYTHON, CLAUDE, CODEX)
    rig.write(FIRST_EXAMPLE)
    rig.teach(
        ("We need a note", "", ['call task_add {"title": "Add a note"}']),
        ("Your task is add-a-note", "", [EDITS[CODEX], "call task_done {}"]),
    )
    rig.approve()
    owner = Owner(rig)
    owner.run("team", "up")
    owner.sees(r"lead is waiting at trust: \[o\]")
    owner.press("o")
    owner.trusts(CLAUDE)
    owner.sees("exit=0")

    rig.ask("lead", "We need a note.")
    advice = wait_for(lambda: re.search(r"`(team attach builder\S*)`", rig.team().out), 60)
    owner.run(*advice[1].split())
    owner.trusts(CODEX)
    wait_for(lambda: re.search("waits for your review|is blocked|at a dialog: perm", rig.log), 90)
    assert not (rig.root / "note.txt").exists()
    accepted = rig.team("task", "accept", "add-a-note")
    assert accepted.code == 0, accepted.session + rig.log
    wait_for(lambda: re.search(": landed as|sent back|nothing can land", rig.log), 90)
    assert rig.git("diff", "--name-only", "origin/main", "main") == "note.txt\n", rig.log
    assert (rig.root / "note.txt").read_text() == "hello\n"
    assert re.search(f"Agent: {SIGNATURES[CODEX]} · builder", rig.git("log", "-1", "main^2"))
    assert "add-a-note" in rig.turn("Landed: ").prompt  # the lead is told

    down = rig.team("down", "--wait")
    assert down.code == 0 and "stopped and cleared" in down.out, down.session
    audit = rig.team("audit", "--json")
    assert (audit.code, audit.json["findings"]) == (0, []), audit.session


@pytest.mark.slow
def test_the_trust_question_of_a_task_seat_reaches_the_owner_once(make_rig):
    rig = fresh_clone(make_rig, PYTHON, CLAUDE, CODEX)
    rig.write(FIRST_EXAMPLE)
    owner = Owner(rig)
    teach(rig, CODEX)
    owner.run("team", "do", "Add a note")
    owner.sees("Type the number")
    owner.press("3", "Enter")
    owner.trusts(CLAUDE)
    owner.trusts(CODEX)
    owner.sees(r"add-a-note: builder\S* has started on it")
    owner.sees("exit=0")
    assert "has started on it" in rig.team("do", "Add a note").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cli", "first", "second", "asked_for"),
    [(CLAUDE, "opus", "haiku", "claude-haiku-"), (CODEX, "gpt-6-sol", "gpt-6-luna", "gpt-6-luna")],
)
def test_one_word_changes_a_model_and_up_resumes(make_rig, cli, first, second, asked_for):
    rig = make_rig(cli)
    seats = f"- {{name: lead, cli: practice}}\n- {{name: ada, cli: {cli}, model: {first}}}\n"
    rig.write(f"format: 2\nmachine: {{load_start: 999, disk_min: 1MB}}\nseats:\n{seats}")
    rig.approve()
    rig.up()
    rig.ask("ada", "Remember the heron")
    rig.write(rig.file.read_text().replace(first, second))
    rig.approve()
    (difference,) = rig.team("status", "--json").json["differences"]
    assert difference["repair"] == "team restart ada --resume"
    assert rig.team(*difference["repair"].split()[1:]).code == 0
    assert rig.team("status").code == 0
    wait_for(lambda: re.search(f"ada .*{second[-4:]} [0-9]", rig.team("status").out, re.IGNORECASE))
    for flags, remembers in (([], True), (["--fresh"], False)):
        assert rig.team("down", "--wait").code == rig.team("up", *flags).code == 0
        rig.ask("ada", prompt := f"Which bird, {remembers}?")
        request = rig.turn(prompt).request
        assert json.loads(request)["model"].startswith(asked_for)
        assert ("heron" in request) == remembers
