"""The script alone, so that it can be redirected to a file."""

from team.commands.completion import Completion


def text(completion: Completion) -> list[str]:
    return [completion.script]
