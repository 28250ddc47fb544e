"""The practice agent with faults. Run it as a seat's launch line: `launch_line("--trust")`.

It reads through the practice profile. Beside `work N` and `ask`, the prompt `question` raises a
question and `limit` shows a usage limit. Enter or `1` accepts a dialog; Escape or `2` declines it.

The journal has a JSON object a line, with `event`, `pid` and `at`:
  start       `arguments` and `folder`
  prompt      `text`, for each one submitted, `/exit` included
  key         `key`, `during` (a dialog's kind, or `draft`) and `draft`, for each key or paste that
              met a dialog or a draft. An Enter on a box that holds one paste and nothing else is
              how a message should arrive, and is left out, as is a backspace that removes what was
              just pasted. So a careful sender causes no `key`.
  lost-enter  an Enter was dropped
  child       `child`, the pid of the process left behind
  hang        SIGUSR1 came, and it neither reads nor draws from then on
  exit        `status`
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from team.practice.agent import Agent
from team.practice.terminal import BACKSPACE, ENTER, AgentTerminal, Paste

TICK = 0.02


def launch_line(*flags):
    return shlex.join([sys.executable, __file__, *map(str, flags)])


def journal_of(path, event=None):
    """The entries so far, or those of one kind."""
    lines = Path(path).read_text().split("\n")[:-1] if Path(path).exists() else []
    return [entry for entry in map(json.loads, lines) if event in (None, entry["event"])]


def parse_faults(words=None):
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    seconds = {"type": float, "metavar": "SECONDS"}
    add = parser.add_argument
    add("--journal", metavar="FILE")
    add("--keys", metavar="FILE", help="note every key and paste there, a line for each")
    add("--rules")
    add("--slow-start", **seconds, default=0, help="draw nothing for this long")
    add("--flicker", **seconds, default=0, help="look idle this long, every 0.3 s of a turn")
    add("--lose-enter", type=int, default=0, metavar="COUNT", help="drop the first Enters")
    add("--trust", action="store_true", help="start at a trust dialog")
    add("--trust-after", **seconds, help="draw the box first, and a trust dialog later")
    add("--draft", default="", metavar="TEXT", help="start with this in the box")
    add("--exit-at-once", type=int, metavar="STATUS")
    add("--exit-question", action="store_true", help="answer /exit with a question")
    add("--ignore-exit", action="store_true")
    add("--slow-exit", **seconds, help="look idle this long after /exit")
    add("--leave-child", action="store_true", help="start a process that outlives the pane")
    return parser.parse_known_args(words)[0]


def record(faults, event, **fields):
    if faults.journal:
        entry = {"event": event, "pid": os.getpid(), "at": time.time(), **fields}
        with open(faults.journal, "ab", buffering=0) as journal:
            journal.write(json.dumps(entry).encode() + b"\n")


class FaultyAgent(Agent):
    def __init__(self, terminal, faults):
        super().__init__(terminal)
        self.faults = faults
        self.draft = list(faults.draft)
        self.lone_paste = None
        self.pasted_parts = 0  # at the end of the draft
        self.limited = False
        self.turn_began = 0
        self.timers = []
        if faults.trust:
            self.ask_trust()
        if faults.trust_after is not None:
            self.later(faults.trust_after, self.ask_trust)

    def later(self, seconds, action):
        self.timers.append((time.monotonic() + seconds, action))

    def ask_trust(self):
        self.dialog = "trust", f"Trust this folder?\n{os.getcwd()}"

    def idle_seconds(self):
        flickering = self.faults.flicker and self.busy_until is not None
        return TICK if self.timers or flickering else super().idle_seconds()

    def advance(self):
        for timer in [timer for timer in self.timers if timer[0] <= time.monotonic()]:
            self.timers.remove(timer)
            timer[1]()
        super().advance()

    def activity(self):
        if self.limited:
            return "limit"
        into_turn = time.monotonic() - self.turn_began
        flickers = into_turn % (0.3 + self.faults.flicker) > 0.3
        return "ready" if flickers else super().activity()

    def begin(self, prompt):
        self.turn_began = time.monotonic()
        self.limited = prompt.split()[-1] == "limit"
        super().begin(prompt)
        if prompt.split()[-1] == "question":
            self.dialog = "question", "Which way?"

    def press(self, key):
        if self.faults.keys:
            with open(self.faults.keys, "a") as keys:
                keys.write(f"{key!a}\n")
        draft = "".join(self.draft)
        expected = key == ENTER and draft == self.lone_paste and not self.dialog
        if key == BACKSPACE and self.pasted_parts and not self.dialog:
            self.pasted_parts -= 1
        elif (self.dialog or draft) and not expected:
            during = self.dialog[0] if self.dialog else "draft"
            self.record_stray(key=key, during=during, draft=draft)
        if isinstance(key, Paste) and not draft:
            self.lone_paste = key
        if key == ENTER and self.faults.lose_enter and not self.dialog:
            self.faults.lose_enter -= 1
            record(self.faults, "lost-enter")
        else:
            parts = len(self.draft)
            super().press(key)
            if key != BACKSPACE:
                self.pasted_parts = len(self.draft) - parts if isinstance(key, Paste) else 0

    def record_stray(self, **fields):
        record(self.faults, "key", **fields)

    def submit(self):
        if self.draft:
            record(self.faults, "prompt", text="".join(self.draft).rstrip(" "))
        super().submit()

    def answer(self, *, yes):
        kind, self.dialog = self.dialog[0], None
        if kind in ("trust", "exit"):
            self.running = yes == (kind == "trust")
        else:
            super().answer(yes=yes)

    def leave(self):
        if self.faults.exit_question:
            self.dialog = "exit", "Background work is running. Exit anyway?"
        elif self.faults.slow_exit:
            self.later(self.faults.slow_exit, super().leave)
        elif not self.faults.ignore_exit:
            super().leave()


def main():
    faults = parse_faults()
    record(faults, "start", arguments=sys.argv[1:], folder=os.getcwd())
    signal.signal(signal.SIGUSR1, lambda *_: (record(faults, "hang"), time.sleep(600)))
    if faults.leave_child:
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        child = subprocess.Popen(["sleep", "600"], start_new_session=True, **nowhere)
        record(faults, "child", child=child.pid)
    if faults.exit_at_once is not None:
        print("faulty agent: giving up", file=sys.stderr)
    else:
        time.sleep(faults.slow_start)
        with AgentTerminal() as terminal:
            FaultyAgent(terminal, faults).run()
    record(faults, "exit", status=faults.exit_at_once or 0)
    return faults.exit_at_once


if __name__ == "__main__":
    sys.exit(main())
