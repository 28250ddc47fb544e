"""The hosts that do not answer, as people are told of them: each cause once."""

from collections.abc import Mapping
from typing import NamedTuple

from team.host.address import declared_name
from team.host.protocol import HostName, title_of


class Outage(NamedTuple):
    """One host that does not answer, or the pods of one pool that have the same cause."""

    name: HostName
    hosts: list[HostName]
    cause: str

    def __str__(self) -> str:
        return f"{title_of(self.name)} does not answer ({self.cause})"


def outages(causes: Mapping[HostName, str]) -> list[Outage]:
    """A cluster that fails takes every pod along, and is still only one thing to mend."""
    groups: dict[tuple[HostName, str], list[HostName]] = {}
    for host, cause in causes.items():
        key = host and declared_name(host), cause.removeprefix(f"{host} can't be reached: ")
        groups.setdefault(key, []).append(host)
    return [
        Outage(pool if hosts[1:] else hosts[0], hosts, cause)
        for (pool, cause), hosts in groups.items()
    ]
