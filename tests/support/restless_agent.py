"""The soak's seat: a seeded fault follows each prompt, and others come out of the blue.

A key can be on its way while a dialog is: no sender could have seen that dialog. So after drawing
a fault that came out of the blue, the seat asks the terminal where its cursor is. Input is in
order, so a key that comes before the reply was sent before the terminal showed the fault. The
journal has it as `crossed`, which leaves every `key` there a sender's mistake.
"""

import os
import random
import re
import sys
import time

from faulty_agent import TICK, FaultyAgent, journal_of, parse_faults, record

from team.practice.terminal import ENTER, AgentTerminal

FAULTS = {
    "none": 20,
    "work": 5,
    "flicker": 3,
    "permission": 2,
    "question": 2,
    "draft": 3,
    "lose-enter": 1,
    "exit": 1,
}
UNPROMPTED = {"work": 40, "flicker": 20, "permission": 50, "question": 40, "draft": 49, "exit": 1}
WHERE_IS_THE_CURSOR, REPLY = b"\x1b[6n", re.compile(r"\x1b\[\d+;\d+R")


class RestlessAgent(FaultyAgent):
    def __init__(self, terminal, faults, seed, launches):
        super().__init__(terminal, faults)
        self.dice = random.Random(f"{seed} {launches}")
        # Seats with consecutive seeds open with different faults, so a short run meets every kind.
        self.opening = [] if launches else [list(FAULTS)[seed % len(FAULTS)]]
        self.is_restless = False  # from its first prompt on, so that its launch is undisturbed
        self.replies_due = 0

    def run(self):
        super().run()
        self.terminal.draw([""], 0, 0)
        self.ask_terminal()
        while self.replies_due:
            for key in self.terminal.read(None):
                self.press(key)

    def idle_seconds(self):
        return super().idle_seconds() if self.running else 0

    def span(self):
        return self.dice.uniform(0.05, 0.4)

    def pick(self, weights):
        return self.dice.choices(list(weights), weights.values())[0]

    def begin(self, prompt):
        super().begin(prompt)
        self.misbehave(self.opening.pop() if self.opening else self.pick(FAULTS))
        if not self.is_restless:
            self.is_restless = True
            self.later(1, self.stir)

    def stir(self):
        if not self.dialog and self.busy_until is None:
            self.misbehave(self.pick(UNPROMPTED))
            self.draw()
            self.ask_terminal()
        self.later(self.dice.uniform(0.5, 2.5), self.stir)

    def ask_terminal(self):
        os.write(1, WHERE_IS_THE_CURSOR)
        self.replies_due += 1

    def misbehave(self, fault):
        """Each fault passes by itself, as if a person had dealt with it."""
        record(self.faults, "fault", kind=fault)
        self.faults.flicker = TICK / 2 * (fault == "flicker")
        if fault in ("work", "flicker"):
            self.turn_began = time.monotonic()
            self.busy_until = self.turn_began + 0.35 + self.span()
        elif fault in ("permission", "question"):
            self.raise_dialog(fault)
        elif fault == "draft" and not self.draft:
            self.draft = list("delete the")
            self.later(self.span(), self.draft.clear)
        elif fault == "lose-enter":
            self.faults.lose_enter = 1
        elif fault == "exit":
            self.busy_until = time.monotonic() + 600
            self.later(self.span(), self.leave)

    def raise_dialog(self, kind):
        self.dialog = kind, "Do you want to proceed?"
        self.later(self.span(), lambda: setattr(self, "dialog", None))

    def press(self, key):
        if REPLY.fullmatch(key):
            self.replies_due -= 1
        elif not self.running:
            self.record_stray(key=key, during="exit")
        else:
            is_lost = key == ENTER and self.faults.lose_enter
            super().press(key)
            if is_lost and self.dice.random() < 0.5:  # hides the box, as if the text had gone
                self.raise_dialog("permission")

    def record_stray(self, **fields):
        record(self.faults, "crossed" if self.replies_due else "key", **fields)


def main():
    faults, seed = parse_faults(), int(sys.argv[sys.argv.index("--seed") + 1])
    launches = len(journal_of(faults.journal, "start"))
    record(faults, "start")
    with AgentTerminal() as terminal:
        RestlessAgent(terminal, faults, seed, launches).run()
    record(faults, "exit", status=0)
    # As under a wrapper script, a shell is left in the pane. It keeps whatever it is given.
    os.execv("/bin/sh", ["sh", "-c", 'cat >>"$0"; exit', f"{faults.journal}.shell"])


if __name__ == "__main__":
    main()
