"""The identity that a seat's pane carries, so that it is found again if the state is lost."""

import json
from typing import NamedTuple

from team.store.state import Temporary

WATCH_TAG = "watchdog"


class Tag(NamedTuple):
    seat: str
    cli: str
    launch: str
    temporary: Temporary | None = None

    def __str__(self) -> str:
        return json.dumps(self)

    @staticmethod
    def parse(text: str) -> "Tag | None":
        try:
            return Tag(*json.loads(text))
        except (ValueError, TypeError):
            return None
