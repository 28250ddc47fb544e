"""The identity that a seat's pane carries, so that it is found again if the state is lost."""

import json
from typing import NamedTuple, TypedDict

from team.host.mux.protocol import Pane
from team.store.shapes import validator_for
from team.store.state import SeatRecord, Temporary

WATCH_TAG = "watchdog"


class Origin(TypedDict):
    """What a seat was launched with."""

    settings: dict[str, str]  # a digest of each
    install: dict[str, int]  # the files of `team` that its hooks run, and when each was made


class Tag(NamedTuple):
    seat: str
    cli: str
    launch: str
    temporary: Temporary | None = None
    origin: Origin | None = None

    def __str__(self) -> str:
        return json.dumps(self)

    @staticmethod
    def parse(text: str) -> "Tag | None":
        try:
            tag = Tag(*json.loads(text))
        except (ValueError, TypeError, RecursionError):
            return None
        is_named = text.startswith("[") and all(isinstance(word, str) for word in tag[:3])
        fits = tag.temporary is None or validator_for(Temporary)(tag.temporary) is None
        has_origin = validator_for(Origin)(tag.origin) is None
        return (
            tag._replace(origin=tag.origin if has_origin else None) if is_named and fits else None
        )


def is_same_terminal(record: SeatRecord, pane: Pane) -> bool:
    """Pane ids come back after a restart, so the terminal and its first process must match too."""
    first = record["launched"]["shell"] if "launched" in record else pane.pid
    if record.get("terminal", pane.terminal) == pane.terminal:
        return first == pane.pid
    # herdr's live handoff renames a terminal, which keeps its tag.
    tag = Tag.parse(pane.tag)
    return first == pane.pid and tag is not None and tag.launch == record.get("launch")


def is_recorded_on(pane: Pane, name: str, record: SeatRecord) -> bool:
    """The original's oldest records hold only the pane's id, so its agent's name must agree."""
    is_proved = "launched" in record or pane.agent_name == name
    return record.get("pane") == pane.id and is_proved and is_same_terminal(record, pane)
