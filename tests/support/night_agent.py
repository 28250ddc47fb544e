"""A practice agent to which things happen in the middle of its tasks.

Run as `night_agent.py FOLDER`. If `FOLDER/<task>` exists, each prompt about that task takes the
first line off it, and meets that mishap:

    crash       it is killed before it has done anything
    late-crash  it is killed just after it has handed the task in
    limit       a usage limit ends the turn, and resets a second later
"""

import os
import signal
import sys
import time
from pathlib import Path

from team.agents import tracking
from team.agents.signals import Turn
from team.practice import tasks
from team.practice.agent import Agent
from team.practice.terminal import AgentTerminal


class NightAgent(Agent):
    resets_at = 0

    def begin(self, prompt):
        mishap = take_mishap()
        if mishap == "limit":
            self.terminal.say(f"\n> {prompt}")
            self.busy_until = self.resets_at = time.monotonic() + 1
            turn = Turn(os.urandom(4).hex(), "failed", time.time(), retry_at=time.time() + 1)
            tracking.update(Path(os.environ["TMUX_TMPDIR"]), lambda said: said.with_turn(turn))
            return
        if mishap != "crash":
            super().begin(prompt)
        if mishap:
            os.kill(os.getpid(), signal.SIGKILL)
        if "A usage limit ended your turn" in prompt:
            self.finish(tasks.do_task())

    def activity(self):
        return "limit" if time.monotonic() < self.resets_at else super().activity()


def take_mishap():
    file = Path(sys.argv[1], Path.cwd().name)
    first, _, rest = (file.read_text() if file.exists() else "").partition("\n")
    if first:
        file.write_text(rest)
    return first


if __name__ == "__main__":
    with AgentTerminal() as terminal:
        NightAgent(terminal).run()
