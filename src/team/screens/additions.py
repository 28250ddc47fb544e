"""What the owner's overrides add to a shipped profile, and how an added dialog is matched."""

from collections.abc import Sequence
from typing import NamedTuple

from team.screens.quota import QuotaRule
from team.screens.reading import Reading
from team.screens.screen import pattern

_LAST_ROWS = 20


class RowPattern(NamedTuple):
    """A pattern for one row of the screen, with its exceptions."""

    match: str
    unless: tuple[str, ...] = ()

    def within(self, rows: Sequence[str]) -> bool:
        return any(
            pattern(self.match).search(row)
            and not any(pattern(exception).search(row) for exception in self.unless)
            for row in rows
        )


class DialogRule(NamedTuple):
    """A dialog that the owner has described.

    It holds when all that it states is true of the last rows that are not blank.
    """

    name: str
    reading: Reading
    any: tuple[RowPattern, ...] = ()
    all: tuple[RowPattern, ...] = ()
    footer: str = ""
    on_footer: bool = False
    without_rule: bool = False
    below_last_rule: RowPattern | None = None
    none_after: tuple[RowPattern, tuple[RowPattern, ...]] | None = None

    def holds(self, text: str) -> bool:
        rows = [row for row in text.split("\n") if row][-_LAST_ROWS:]
        searched = rows[-1:] if self.on_footer else rows
        below_rule = _after(RowPattern(r"^\s*[─━]{8,}"), rows)
        if self.none_after:
            anchor, forbidden = self.none_after
            later = _after(anchor, rows)
            if later is None or any(each.within(later) for each in forbidden):
                return False
        return (
            (not self.any or any(each.within(searched) for each in self.any))
            and all(each.within(searched) for each in self.all)
            and self.footer in "".join(rows[-1:])
            and not (self.without_rule and below_rule is not None)
            and (not self.below_last_rule or self.below_last_rule.within(below_rule or ()))
        )


def _after(anchor: RowPattern, rows: list[str]) -> list[str] | None:
    """The rows under the last one that `anchor` matches."""
    places = [index for index, row in enumerate(rows) if anchor.within([row])]
    return rows[places[-1] + 1 :] if places else None


class ProfileAdditions(NamedTuple):
    """What the overrides add to one CLI's profile."""

    cli: str
    dialogs: tuple[DialogRule, ...]
    quota: tuple[QuotaRule, ...]


Overrides = tuple[ProfileAdditions, ...]
