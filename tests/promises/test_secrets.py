"""Where a key and a message's text may be found afterwards, and who may read our files."""

import sys

import pytest

from tests.support import herdr_double, traces
from tests.support.sandbox import practice_seat, wait_for
from tests.support.traces import holding

KEY, MESSAGE, PROMPT = "sk-hush-key", "hush-message", "hush-prompt"
# Loaded by every Python of the team's, the watch's too, so that no brief program is missed.
SPY = """
import os, sys
def note(event, facts):
    if event in ("subprocess.Popen", "os.exec"):
        with open({path!r}, "a") as notes:
            print(facts[1], file=notes)
sys.addaudithook(note)
"""
REPORTS = ("status", "doctor", "audit", "log", "list", "usage", "up --dry-run", "down --dry-run")


def shared(box):
    """What of ours others may read. herdr's folder is not ours, and nor are the test's files."""
    tops = [*box.home.glob(".config/team*"), box.home / ".local/state/team"]
    below = [path for top in (*tops, box.file.parent) for path in traces.shared(top)]
    return [top for top in tops if top.stat().st_mode & 0o077] + [p for p in below if p != box.file]


@pytest.mark.parametrize("multiplexer", ["tmux", "herdr"])
def test_secrets_stay_where_they_belong_whatever_the_umask(box, multiplexer):
    started = box.base / "started"
    (box.bin / "sitecustomize.py").write_text(SPY.format(path=str(started)))
    box.env |= {"PYTHONPATH": str(box.bin), "A_KEY": KEY}
    if multiplexer == "herdr":
        herdr_double.install(box, "0.8.2", grace=0)
    seats = ("a", "b", practice_seat("c", stopped=True))
    box.declare(*seats, env=["A_KEY", "PYTHONPATH"], multiplexer=multiplexer)
    (box.base / "message").write_text(MESSAGE)
    (box.base / "long").write_text("word " * 30_000)
    (box.base / "prompt").write_text(PROMPT)

    def run(words):
        result = box.team("-c", f"umask 000; exec team {words}", program="/bin/sh")
        assert result.code == 0, f"{words}:\n{result.session}"
        return result.session

    said = [run("up"), run("add c"), run(f"send b --file {box.base}/message"), run("wait b")]
    said += [run(f"send c --file {box.base}/long"), run("wait c")]
    said += [run(f"delegate --like a --file {box.base}/prompt --json")]
    said += [run(f"{words} {form}") for words in REPORTS for form in ("", "--json")]
    arguments = list(box.command_lines().values())
    assert "team-practice" in started.read_text()
    assert "hush" not in f"{said} {arguments} {started.read_text()}"
    assert [holding(box.home, each) for each in (KEY, PROMPT, MESSAGE)] == [[], [], ["team.db"]]
    assert shared(box) == []
    run("down")
    wait_for(lambda: not box.processes())
    assert shared(box) == []


def test_a_crash_report_holds_neither_the_words_nor_the_environment(box):
    box.declare("a", env=["A_KEY"])
    broken = "from team.cli.main import main; import team.commands.send as s; s.run = None; main()"
    result = box.team(
        "-c", broken, "send", "a", MESSAGE, program=sys.executable, env={"A_KEY": KEY}
    )
    assert result.code == 3 and holding(box.home, "Traceback") == ["crash.log"]
    assert holding(box.home, "hush") == shared(box) == [] and "hush" not in result.session
