"""The watch has printed each line as it went."""

from team.commands.watch import Watched


def text(result: Watched) -> list[str]:
    return []
