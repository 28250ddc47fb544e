"""A condition becomes a report once, and again only after it has cleared. Pure."""

from collections.abc import Collection, Iterable

from team.watch.conditions import Condition

_PASSING_SECONDS = 1


class Dedup:
    def __init__(self, standing: dict[str, list[str]]) -> None:
        self.standing = standing
        self._holding: dict[str, dict[str, Condition]] = {}
        self._first_seen: dict[str, float] = {}

    def post(self, source: str, conditions: Iterable[Condition]) -> None:
        """These are all of this source's conditions now; its others have cleared."""
        holding = self._holding[source] = {condition.key: condition for condition in conditions}
        self.standing[source] = [key for key in self.standing.get(source, []) if key in holding]

    def news(self, now: float, off: Collection[str], *, in_flux: bool) -> list[Condition]:
        """While `in_flux`, a command is changing the team on purpose."""
        found, first_seen = [], {}
        for source, holding in self._holding.items():
            reported = set(self.standing[source])
            for key, condition in holding.items():
                if key in reported or condition.check in off or (condition.may_pass and in_flux):
                    continue
                first_seen[key] = self._first_seen.get(key, now)
                if not condition.may_pass or now - first_seen[key] >= _PASSING_SECONDS:
                    self.standing[source].append(key)
                    found.append(condition)
        self._first_seen = first_seen
        return found
