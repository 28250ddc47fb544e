"""The soak's seat: each prompt sets off a seeded fault. It takes `faulty_agent`'s flags.

A fault starts with a prompt or a key, or during a turn, as a real CLI's do. It never starts in the
instant between a sender's last look at an idle seat and its key, which no sender could guard, so
every `key` in the journal is a sender's mistake.
"""

import os
import random
import time

from faulty_agent import TICK, FaultyAgent, parse_faults, record

from team.practice.terminal import ENTER, Terminal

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


class RestlessAgent(FaultyAgent):
    def __init__(self, terminal, faults, seed, launches):
        super().__init__(terminal, faults)
        self.dice = random.Random(f"{seed} {launches}")
        # Seats with consecutive seeds open with different faults, so a short run meets every kind.
        self.opening = [] if launches else [list(FAULTS)[seed % len(FAULTS)]]

    def patience(self):
        return super().patience() if self.running else 0

    def span(self):
        return self.dice.uniform(0.05, 0.4)

    def next_fault(self):
        return (self.opening or self.dice.choices(list(FAULTS), FAULTS.values())).pop()

    def begin(self, prompt):
        super().begin(prompt)
        fault = self.next_fault()
        record(self.faults, "fault", kind=fault)
        self.faults.flicker = TICK / 2 * (fault == "flicker")
        if fault in ("work", "flicker"):
            self.busy_until = time.monotonic() + 0.35 + self.span()
        elif fault in ("permission", "question"):
            self.raise_dialog(fault)
        elif fault == "draft":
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
        is_lost = key == ENTER and self.faults.lose_enter
        super().press(key)
        if is_lost and self.dice.random() < 0.5:  # hides the box, as if the text had gone through
            self.raise_dialog("permission")


def main():
    faults = parse_faults()
    with open(faults.journal, "a+") as journal:
        journal.seek(0)
        launches = journal.read().count('"start"')
    record(faults, "start")
    seed, faults.random = faults.random, None
    with Terminal() as terminal:
        RestlessAgent(terminal, faults, seed, launches).run()
    record(faults, "exit", status=0)
    # As under a wrapper script, a shell is left in the pane. It keeps whatever it is given.
    os.execv("/bin/sh", ["sh", "-c", 'cat >>"$0"; exit', f"{faults.journal}.shell"])


if __name__ == "__main__":
    main()
