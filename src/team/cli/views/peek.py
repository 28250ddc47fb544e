import shlex
from collections.abc import Iterator

from team.commands.peek import Peek


def text(peek: Peek) -> Iterator[str]:
    yield peek.text
    yield f"{peek.seat}: {peek.reading} (rule {peek.rule}), in pane {peek.pane}"
    if peek.saved:
        command = ["team", "screen", "--cli", str(peek.cli), peek.saved]
        command += [f"--title={peek.title}"] if peek.title else []
        command += ["--cursor", f"{peek.cursor[0]},{peek.cursor[1]}"] if peek.cursor else []
        yield f"saved; read it again with: {shlex.join(command)}"
