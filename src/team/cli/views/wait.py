"""A line for each seat."""

from collections.abc import Iterator

from team.commands.wait import Waited


def text(result: Waited) -> Iterator[str]:
    return (f"{outcome.seat}: {outcome.status}" for outcome in result.seats)
