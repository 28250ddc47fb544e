"""The ranks that rights are given to."""

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from team.roster.model import Team

# A `script` is the owner without a terminal.
Rank = Literal["owner", "script", "coordinator", "operator", "seat", "unplaced"]


def rank_of(team: "Team", seat: str) -> Rank:
    """What the seat's name alone would make it. Only `caller` can prove that."""
    if seat == team.coordinator:
        return "coordinator"
    return "operator" if seat == team.operator else "seat"
