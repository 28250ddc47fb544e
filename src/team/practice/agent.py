"""`team-practice`: an input box, a transcript, and the few things that it can do."""

import os
import sys
import time

from team.practice.terminal import (
    BACKSPACE,
    CTRL_C,
    CTRL_D,
    CTRL_U,
    ENTER,
    ESCAPE,
    AgentTerminal,
    Paste,
    width_of,
    wrap,
)

MODEL = "Practice 1"
VERSION = "team-practice 1.0"
HELP = """\
Usage: team-practice [--rules <text>] [--print] [--version]

A stand-in for a coding agent. It answers `done` to every prompt.
  work N    keeps it working for N seconds
  ask       raises a permission dialog
  /exit     leaves
With --print it answers one prompt from standard input.
It tells `team usage` of one token for every four characters, and has no price.

Given a task, it follows these lines of the brief, and hands the task in:
  write PATH TEXT    writes that file
  remove PATH        removes it
  rework: LINE       one of those two, instead of them, once the task has come back
As a reviewer it accepts. With the line `reject WHY`, it first rejects once."""
_LONGEST_SHOWN_PASTE = 800
_CHIP = "[Pasted {} characters]"
_BOARD_HEADING = "Message from the task board"
_LONGEST_WORK = 1e6


def order_in(prompt: str) -> tuple[str, float]:
    """What a prompt asks the agent to do.

    `work` and its seconds, `ask`, or nothing. It may follow a heading such as `From owner:`.
    """
    for line in prompt[:500].strip().split("\n")[:2]:
        for phrase in line.split(": "):
            verb, amount, *_ = (*(word.rstrip(".") for word in phrase.split()), "", "")
            if verb == "ask":
                return verb, 0
            if verb == "work" and amount.replace(".", "", 1).isdecimal():
                return verb, min(float(amount), _LONGEST_WORK)
    return "", 0


def _count(prompt: str, reply: str) -> None:
    """Make-believe tokens. The line is put together by hand, since `json` would slow each start."""
    if journal := os.environ.get("TEAM_PRACTICE_JOURNAL"):
        request = f'"id": "{os.urandom(12).hex()}", "at": {time.time()}, "model": "practice-1"'
        tokens = f'"input": {(len(prompt) + 3) // 4}, "output": {(len(reply) + 3) // 4}'
        with open(journal, "a", opener=lambda name, how: os.open(name, how, 0o600)) as file:
            file.write(f"{{{request}, {tokens}}}\n")


class Agent:
    """The practice agent's state, and what each key does to it."""

    def __init__(self, terminal: AgentTerminal) -> None:
        self.terminal = terminal
        self.draft: list[str] = []  # characters, and long pastes whole
        self.queue: list[str] = []  # prompts that wait for their turn
        self.dialog: tuple[str, str] | None = None  # its kind and its question
        self.busy_until: float | None = None
        self.prompt = ""  # of the turn that is under way
        self.running = True

    def run(self) -> None:
        self.terminal.say("Practice agent. Try: work 3, ask, /exit")
        while self.running:
            self.advance()
            self.draw()
            for key in self.terminal.read(self.idle_seconds()):
                self.press(key)
        self.terminal.say("Practice is over.")

    def idle_seconds(self) -> float | None:
        """How long nothing will happen unless a key arrives."""
        return None if self.busy_until is None else max(self.busy_until - time.monotonic(), 0)

    def advance(self) -> None:
        if self.busy_until is not None and time.monotonic() >= self.busy_until:
            self.finish("done")
        while self.queue and self.busy_until is None and self.dialog is None:
            self.begin(self.queue.pop(0))

    def begin(self, prompt: str) -> None:
        self.terminal.say("\n> " + prompt.replace("\n", "\n  "))
        self.prompt = prompt
        verb, seconds = order_in(prompt)
        if verb == "work":
            self.busy_until = time.monotonic() + seconds
        elif verb == "ask":
            self.dialog = "permission", "Do you want to proceed?"
        elif prompt.startswith(_BOARD_HEADING) and "TEAM_FILE" in os.environ:
            from team.practice import tasks  # at the top, its imports would triple each start

            self.busy_until = time.monotonic()
            self.draw()
            self.finish(tasks.do_task())
        else:
            self.finish("done")

    def finish(self, reply: str) -> None:
        self.busy_until = None
        _count(self.prompt, reply)
        self.terminal.say(reply)

    def press(self, key: str) -> None:
        if self.dialog:
            if key in (ENTER, "1", "2", ESCAPE, CTRL_C) and not isinstance(key, Paste):
                self.answer(yes=key in (ENTER, "1"))
        elif isinstance(key, Paste) and len(key) > _LONGEST_SHOWN_PASTE:
            self.draft.append(key)
        elif isinstance(key, Paste) or key.isprintable():
            self.draft.extend(key)
        elif key in (ENTER, "\n"):
            self.submit()
        elif key in (BACKSPACE, "\b"):
            del self.draft[-1:]
        elif key == CTRL_U or (key == CTRL_C and self.draft):
            self.draft.clear()
        elif key in (ESCAPE, CTRL_C) and self.busy_until is not None:
            self.finish("interrupted")
        elif key in (CTRL_C, CTRL_D) and not self.draft:
            self.leave()

    def answer(self, *, yes: bool) -> None:
        self.dialog = None
        self.finish("done" if yes else "denied")

    def submit(self) -> None:
        prompt = "".join(self.draft)
        self.draft.clear()
        if prompt.strip() == "/exit":
            self.leave()
        elif prompt.strip():
            self.queue.append(prompt)
            self.advance()

    def leave(self) -> None:
        self.running = False

    def activity(self) -> str:
        return "ready" if self.busy_until is None else "working"

    def draw(self) -> None:
        columns, room = self.terminal.columns, max(self.terminal.rows - 4, 1)
        rule = "─" * columns
        if self.dialog:
            kind, question = self.dialog
            rows = [*wrap(question, columns), "❯ 1. Yes", "  2. No"][-room:]
            self.terminal.draw([rule, *rows, f"  {MODEL} · {kind}"], len(rows) + 1, 0)
            return
        shown = (part if len(part) == 1 else _CHIP.format(len(part)) for part in self.draft)
        wrapped = wrap("".join(shown), max(columns - 3, 2))
        rows = wrapped[-room:]
        first, *rest = rows
        top = rule if rows == wrapped else f"↑{rule}"
        box = [top, f"❯ {first}", *(f"  {row}" for row in rest), rule]
        status = f"  {MODEL} · {self.activity()}"
        self.terminal.draw([*box, status], len(rows), 2 + width_of(rows[-1]))


def _answer_once() -> None:
    prompt = sys.stdin.buffer.read().decode(errors="replace")
    time.sleep(order_in(prompt)[1])
    _count(prompt, "done")
    print("done")


def main() -> int:
    words = sys.argv[1:]
    if "--rules" in words:  # it has no model to tell them to, and they may look like a flag
        del words[words.index("--rules") : words.index("--rules") + 2]
    if "--version" in words or "--help" in words:
        print(VERSION if "--version" in words else HELP)
    elif "--print" in words:
        _answer_once()
    elif not os.isatty(0):
        print("team-practice: needs a terminal; use --print for a pipe", file=sys.stderr)
        return 2
    else:
        try:
            with AgentTerminal() as terminal:
                Agent(terminal).run()
        except (EOFError, OSError):
            return 1  # the terminal has gone, so there is nobody to tell
    return 0
