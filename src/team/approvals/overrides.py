"""`overrides.yaml`: the owner's own screen patterns. Only its approved text is ever in force."""

from functools import cache
from pathlib import Path

from team.agents import overrides
from team.errors import Unreadable
from team.roster.document import Node, NotYaml, compose
from team.roster.load import InvalidFile, read_yaml
from team.roster.model import Problem
from team.screens.additions import Overrides
from team.store.paths import Place


def path(place: Place) -> Path:
    return place.approval_store() / "overrides.yaml"


def read(place: Place) -> str | None:
    """The text that is on disk now, once it is known to parse. None if there is no file."""
    try:
        if (text := read_yaml(path(place))) is not None:
            parse(text)
    except Unreadable as error:
        raise Unreadable("overrides", f"{path(place)} can't be parsed: {error}") from None
    return text


@cache
def parse(text: str) -> Overrides:
    try:
        root = compose(text)
        return overrides.parse(root.plain())
    except NotYaml as error:
        raise InvalidFile([error.problem], "overrides") from None
    except overrides.InvalidOverrides as error:
        problem = Problem(_line_of(root, error.path), error.message)
        raise InvalidFile([problem], "overrides") from None


def _line_of(node: Node, steps: overrides.KeyPath) -> int:
    for step in steps:
        node = node.value[step]
    return node.line
