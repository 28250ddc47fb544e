"""Which model a launch line asks for, and which one a screen names."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from team.launch_line import parse, values_of
from team.screens.reading import Model
from team.screens.screen import pattern

_VERSION = r"\d+(?:\.\d+)*"
_VERSION_IN_ID = r"\d+(?:[.-]\d{1,2})?"


class Models(NamedTuple):
    """How one CLI names its models.

    The patterns here have no groups of their own, and `{version}` where the version stands.
    """

    ids: Mapping[str, str] = {}  # by family
    shown: Mapping[str, str] = {}  # by family
    places: Mapping[str, str] = {"below": "{model}"}  # by part of the screen
    flags: tuple[str, ...] = ("--model",)
    id_suffix: str = ""  # may follow any id, and is ignored

    def named_by(self, line: str) -> str | None:
        """The id after the last model flag of a launch line."""
        ids = values_of(parse(line).words({}), self.flags)
        return (ids[-1] or None) if ids else None

    def of_launch(self, line: str) -> Model | None:
        """The model that a launch line asks for. None if it names none that we know."""
        return self.of_id(self.named_by(line) or "")

    def of_id(self, model_id: str) -> Model | None:
        known = _any_of(self.ids.values(), _VERSION_IN_ID) + self.id_suffix
        return _model(self.ids, pattern(known).fullmatch(model_id))

    def family_of_launch(self, line: str) -> str | None:
        """The one family that an alias such as `sonnet`, or a cloud's own id, names by a word."""
        words = words_of(self.named_by(line) or "")
        named = [family for family in self.ids if words_of(family)[-1] in words]
        return named[0] if len(named) == 1 else None

    def on_screen(self, parts: Mapping[str, str]) -> Model | None:
        known = _any_of(self.shown.values(), _VERSION)
        for part, place in self.places.items():
            found = pattern(place.replace("{model}", known)).search(parts.get(part, ""))
            if model := _model(self.shown, found):
                return model
        return None

    def can_name(self, model: Model) -> bool:
        """Whether we would recognise `model` on this CLI's screen."""
        is_known = any(Model(family, "").belongs_to(model.family) for family in self.shown)
        return is_known and bool(pattern(_VERSION).fullmatch(model.version))


def words_of(name: str) -> list[str]:
    """The words and numbers of a model's name or id, however they are joined."""
    return re.findall(r"[^\W\d_]+|\d+", name.casefold())


def _any_of(spellings: Iterable[str], version: str) -> str:
    return f"(?:{'|'.join(spellings)})".replace("{version}", f"({version})")


def _model(families: Iterable[str], found: re.Match[str] | None) -> Model | None:
    """Each family has one group, so the group that matched tells which it is."""
    if found is None or found.lastindex is None:
        return None
    return Model(list(families)[found.lastindex - 1], found[found.lastindex].replace("-", "."))
