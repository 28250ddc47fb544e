"""The tutorial's commands print what it shows. A `…` there stands for any text."""

import re
from contextlib import suppress
from pathlib import Path

from tests.support.sandbox import wait_for

DOCS = Path(__file__).parents[1] / "docs"
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)


def test_the_tutorial_runs_as_written(box):
    (_, setup), *blocks, (_, real_seats) = BLOCKS
    assert box.team("-c", setup.removeprefix("$ "), program="/bin/sh").code == 0
    root = box.home / "tutorial"
    file = root / ".agents/team.yaml"

    def printed_by(command):
        running = box.start("-c", f"{command} 2>&1", program="/bin/sh", cwd=root)
        running.type("3\n")
        return running.wait().out

    def check(command, shown):
        pattern = re.compile(re.escape(shown).replace("…", ".*"), re.DOTALL)
        if command == "team":  # it only looks, and the reader is told to repeat it
            with suppress(AssertionError):
                return wait_for(lambda: pattern.fullmatch(printed_by(command)))
        assert pattern.fullmatch(printed := printed_by(command)), printed
        return None

    assert len(blocks) > 5
    for kind, text in blocks:
        if kind == "yaml":
            file.write_text(text)
        for step in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            check(*step)

    file.write_text(real_seats)
    assert "lead runs: claude --model opus" in box.team("approve", "--show", cwd=root).out
