"""Which pane is which seat. A pane carries a tag, by which it is found if the state is lost."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast

from team.host.multiplexer import Pane
from team.store.seat_record import (
    SeatRecord,
    StoredTemporary,
    Temporary,
    decode_temporary,
    encode_temporary,
)
from team.store.shapes import validator_for

WATCH_TAG = "watchdog"


class Origin(TypedDict):
    """What a seat was launched with."""

    settings: dict[str, str]  # a digest of each
    install: dict[str, int]  # the files of `team` that its hooks run, and when each was made
    task: NotRequired[str]


class Tag(NamedTuple):
    """What a pane says of the launch in it."""

    seat: str
    cli: str
    launch: str
    temporary: Temporary | None = None
    origin: Origin | None = None
    host: str | None = None  # None is this machine

    def __str__(self) -> str:
        terms = self.temporary and encode_temporary(self.temporary)
        words = [self.seat, self.cli, self.launch, terms, self.origin]
        return json.dumps([*words, self.host] if self.host else words)

    @staticmethod
    @lru_cache(maxsize=4096)  # `status` asks twice for each pane, and the watch at every pass
    def parse(text: str) -> "Tag | None":
        try:
            tag = Tag(*json.loads(text))
        except (ValueError, TypeError, RecursionError):
            return None
        names = tag[:3] if tag.host is None else (*tag[:3], tag.host)
        if not (text.startswith("[") and all(isinstance(name, str) for name in names)):
            return None
        if tag.temporary is not None:
            if validator_for(StoredTemporary)(tag.temporary) is not None:
                return None
            tag = tag._replace(temporary=decode_temporary(cast(StoredTemporary, tag.temporary)))
        return tag if validator_for(Origin)(tag.origin) is None else tag._replace(origin=None)


class SeatPane(NamedTuple):
    """A pane that was opened for a seat, and the best proof of that.

    record: the record names its first process or, in the original's oldest, its agent.
    tag: it carries the seat's tag.
    label: it has the recorded id and the seat's label, and the record holds no more.
    restored: it has both, but another terminal, as when herdr has restarted.
    """

    seat: str
    pane: Pane
    proof: Literal["record", "tag", "label", "restored"]
    tag: Tag | None = None


def seat_panes(
    panes: Iterable[Pane],
    records: Mapping[str, SeatRecord],
    labels: Mapping[str, str],
    host: str | None = None,
) -> Iterator[SeatPane]:
    """Each of one host's panes that is a seat's. `labels` are for records too old to hold one."""
    recorded_on: dict[str | None, list[str]] = {}  # a stale record may name a reused id
    for name, record in records.items():
        if record.host == host:
            recorded_on.setdefault(record.pane, []).append(name)
    for pane in panes:
        candidates = {name: records[name] for name in recorded_on.get(pane.id, ())}
        if found := _seat_pane(pane, candidates, labels, host):
            yield found


def _seat_pane(
    pane: Pane, candidates: Mapping[str, SeatRecord], labels: Mapping[str, str], host: str | None
) -> SeatPane | None:
    if (tag := Tag.parse(pane.tag)) and tag.host != host:
        tag = None
    for name, record in candidates.items():  # first, since a seat can rewrite its own pane's tag
        if (record.launched or pane.agent_name == name) and is_same_terminal(record, pane):
            return SeatPane(name, pane, "record", tag if tag and tag.seat == name else None)
    if pane.tag:
        return SeatPane(tag.seat, pane, "tag", tag) if tag else None
    for name, record in candidates.items():
        if pane.label == (record.label or labels.get(name)):
            return SeatPane(name, pane, "label" if is_same_terminal(record, pane) else "restored")
    return None


def is_same_terminal(record: SeatRecord, pane: Pane) -> bool:
    """Whether the pane is the recorded one.

    Pane ids come back after a restart, so the terminal and its first process must match too.
    """
    if record.launched and record.launched.shell != pane.pid:
        return False
    if record.terminal in (None, pane.terminal):
        return True
    # herdr's live handoff renames a terminal, which keeps its tag.
    tag = Tag.parse(pane.tag)
    return tag is not None and tag.launch == record.launch
