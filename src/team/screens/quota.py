"""Quota figures in a CLI's status row."""

from typing import NamedTuple

from team.screens.screen import pattern

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


class Quota(NamedTuple):
    """What is left of one window of an account."""

    account: str
    window: str  # session, daily or weekly
    left: float  # percent
    resets_in: float | None = None  # seconds


class QuotaRule(NamedTuple):
    """How to read a quota from a status row.

    `{1}` in `left`, `used` or `resets` is the first group of `match`.
    """

    account: str
    window: str
    match: str
    left: str | None = None
    used: str | None = None
    resets: str | None = None

    def read(self, status: str) -> Quota | None:
        if (found := pattern(self.match).search(status)) is None:
            return None

        def filled(template: str | None) -> str:
            return pattern(r"\{(\d+)\}").sub(lambda n: found[int(n[1])] or "", template or "")

        figure = pattern(r"(\d+(?:\.\d+)?) ?%?").fullmatch(filled(self.left or self.used).strip())
        if figure is None or (percent := float(figure[1])) > 100:
            return None
        spans = pattern(r"(\d+) ?([dhms])").findall(filled(self.resets))
        resets_in = sum(float(count) * _SECONDS[unit] for count, unit in spans) if spans else None
        left = percent if self.left else 100 - percent
        return Quota(self.account, self.window, left, resets_in)
