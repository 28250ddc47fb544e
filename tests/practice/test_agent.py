"""The practice agent and its faulty double in real tmux, read through the practice profile."""

import subprocess
import sys

import pytest

from team.agents import profiles
from team.practice.agent import order_in
from team.screens import classify
from team.screens.screen import Capture
from tests.support.faulty_agent import journal_of, launch_line
from tests.support.sandbox import wait_for

PRACTICE = profiles.load("practice")


class Pane:
    def __init__(self, box, line="team-practice --rules --version --odd-flag"):
        self.box = box
        self.tmux("new-session", "-d", "-x", "60", "-y", "20", f"{line}; sleep 600")

    def tmux(self, *words, text=None):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.box.base / "socket", *words]
        how = {"cwd": self.box.root, "env": self.box.env, "encoding": "utf-8"}
        return subprocess.check_output(command, input=text, **how)

    def capture(self):
        shown = self.tmux("display", "-p", "#{cursor_x} #{cursor_y}", ";", "capture-pane", "-pe")
        cursor, _, text = shown.partition("\n")
        return Capture(text, None, tuple(map(int, cursor.split())))

    def transcript(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-")

    def reaches(self, reading):
        wait_for(lambda: classify.read(PRACTICE, self.capture()).reading == reading)

    def paste(self, text):
        self.tmux("load-buffer", "-", ";", "paste-buffer", "-p", text=text)
        wait_for(lambda: classify.holds(PRACTICE, self.capture(), text))

    def send(self, text):
        self.reaches("idle")
        self.paste(text)
        self.press("Enter")

    def press(self, *keys):
        self.tmux("send-keys", *keys)


@pytest.mark.parametrize(
    ("prompt", "order"),
    [
        ("work 3", ("work", 3)),
        ("From owner: work 0.5", ("work", 0.5)),
        ("Message from lead\nask", ("ask", 0)),
        ("work harder", ("", 0)),
        ("work nan", ("", 0)),
        ("the task is to work 3 days", ("", 0)),
    ],
)
def test_orders(prompt, order):
    assert order_in(prompt) == order


def test_each_prompt_shows_once_whatever_its_size_and_the_pane_s(box):
    pane = Pane(box)
    pane.send("first café\n\n❯ 漢字")
    pane.reaches("idle")
    pane.tmux("load-buffer", "-", ";", "paste-buffer", "-p", text="tall\n" + "row\n" * 40 + "end")
    wait_for(lambda: "  end" in pane.capture().text)  # its start has scrolled out of the box
    pane.press("Enter")
    pane.reaches("idle")
    pane.tmux("resize-window", "-x", "30", "-y", "10")
    wait_for(lambda: pane.transcript().count("─") == 60)
    pane.send("last")
    pane.reaches("idle")
    counts = [pane.transcript().count(words) for words in ("first café", "tall", "last", "done")]
    assert counts == [1, 1, 1, 3]
    assert str(classify.read(PRACTICE, pane.capture()).model) == "Practice 1"


def test_a_turn_a_dialog_a_draft_and_the_exit(box):
    pane = Pane(box)
    pane.send("work 600")
    pane.reaches("working")
    pane.press("Escape")
    pane.send("work 0.1")
    pane.send("ask")
    pane.reaches("permission")
    pane.press("Enter")
    for key in ("C-u", "C-c"):
        pane.reaches("idle")
        pane.paste("a draft")
        pane.press(key)
    pane.send("/exit")
    pane.reaches("exited")
    assert pane.transcript().count("done") == 2


def test_a_megabyte_arrives_whole(box):
    journal, text = box.base / "journal", "word é\n" * 150_000 + "end"
    pane = Pane(box, launch_line("--journal", journal))
    pane.send(text)
    pane.reaches("idle")
    assert [entry["text"] for entry in journal_of(journal, "prompt")] == [text]
    assert journal_of(journal, "key") == []


def test_the_double_shows_its_dialogs_and_records_stray_keys(box):
    journal = box.base / "journal"
    pane = Pane(
        box, launch_line("--trust", "--exit-question", "--lose-enter=1", "--journal", journal)
    )
    pane.reaches("trust")
    assert classify.trust_folder(PRACTICE, pane.capture()) == str(box.root)
    assert classify.trust_marked(PRACTICE, pane.capture())
    pane.press("Enter")
    pane.send("/exit")
    wait_for(lambda: journal_of(journal, "lost-enter"))
    pane.press("Enter")
    pane.reaches("exit-question")
    assert [entry["during"] for entry in journal_of(journal, "key")] == ["trust"]


def test_without_a_terminal(box):
    assert box.team("--version", program="team-practice").session == "team-practice 1.0\nexit 0\n"
    assert box.team("--print", program="team-practice", terminal=False).out == "done\n"
    assert box.team(program="team-practice", terminal=False).code == 2


def test_it_imports_nothing_slow():
    def modules_after(code):
        command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
        return set(subprocess.check_output(command, text=True).split())

    imported = modules_after("import team.practice.agent") - modules_after("pass")
    assert not {"re", "typing", "enum", "collections"} & imported
