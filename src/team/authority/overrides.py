"""`overrides.yaml`: the owner's own screen patterns. Only its approved text is ever in force."""

from functools import cache
from pathlib import Path
from typing import Any

from team.errors import Unreadable
from team.roster.document import NotYaml, compose
from team.roster.load import InvalidFile, read_yaml
from team.screens import overrides
from team.store.paths import Place


def path(place: Place) -> Path:
    return place.approval_store() / "overrides.yaml"


def read(place: Place) -> str | None:
    """The text that is on disk now, once it is known to parse. None if there is no file."""
    try:
        if (text := read_yaml(path(place))) is not None:
            parse(text)
    except (InvalidFile, NotYaml, Unreadable) as error:
        cause = error.problem if isinstance(error, NotYaml) else error
        raise Unreadable("overrides", f"{path(place)} can't be parsed: {cause}") from None
    return text


@cache
def parse(text: str) -> Any:
    return overrides.validate(compose(text).plain())
