"""Draw docs/images/demo.svg: one step of the real demo, as an animation.

Run `team demo --json | python scripts/record_demo.py > docs/images/demo.svg`.
Every line is the demo's own output. Only the pace is made up, so that it can be read.
"""

import json
import sys
from html import escape

from team.demo.script import FIRST_TASK

WIDTH, ROW, MARGIN = 780, 19, 18  # pixels
TYPING, READING, REST = 1.0, 1.6, 6  # seconds: for a command, for its output, and at the end
COLOURS = {"$": "#7ee787", "+": "#7ee787", "@": "#79c0ff"}


def timed_lines(commands):
    """Each line, and the second at which it appears."""
    now = 0.0
    for command in commands:
        yield f"$ {command['command']}", now
        lines = "\n".join(command["output"]).splitlines()
        yield from ((line, now + TYPING) for line in lines if line)
        now += TYPING + READING


def draw(lines):
    length = lines[-1][1] + REST
    moments = sorted({at for _, at in lines})
    # A viewer that plays no animation shows every line.
    styles = [
        f".t{n}{{animation:t{n} {length:g}s step-end infinite}}"
        f"@keyframes t{n}{{0%{{opacity:0}}{100 * at / length:.1f}%{{opacity:1}}}}"
        for n, at in enumerate(moments)
    ]
    rows = [
        f'<text x="{MARGIN}" y="{MARGIN + ROW * (row + 0.7):.0f}" class="t{moments.index(at)}"'
        f' fill="{COLOURS.get(line[0], "#e6edf3")}">{escape(line)}</text>'
        for row, (line, at) in enumerate(lines)
    ]
    size = f'viewBox="0 0 {WIDTH} {2 * MARGIN + ROW * len(lines)}" width="{WIDTH}"'
    font = "font:14px Menlo,Consolas,'DejaVu Sans Mono',monospace;white-space:pre"
    still = "@media (prefers-reduced-motion){text{animation:none!important}}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve" {size}>',
            *("<style>", f"text{{{font}}}", *styles, still, "</style>"),
            '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>',
            *rows,
            "</svg>",
        ]
    )


if __name__ == "__main__":
    (step,) = (step for step in json.load(sys.stdin)["steps"] if step["title"] == FIRST_TASK)
    print(draw(list(timed_lines(step["commands"]))))
