import shlex
from collections.abc import Iterator

from team.commands.peek import Peek


def text(peek: Peek) -> Iterator[str]:
    yield peek.text
    yield f"{peek.seat}: {peek.reading} (rule {peek.rule}), in pane {peek.pane}"
    if peek.saved:
        command = ["team", "screen", "--cli", str(peek.cli), peek.saved]
        if peek.title:
            command.append(f"--title={peek.title}")
        if peek.cursor:
            command += ["--cursor", f"{peek.cursor[0]},{peek.cursor[1]}"]
        yield f"saved; read it again with: {shlex.join(command)}"
