"""Change one seat in a team file's text, keeping its comments and layout.

Every edit is parsed again, and is refused unless it changed that seat and nothing else.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from team.errors import Refused, Repair, TeamCommand, Unreadable
from team.roster import splice
from team.roster.document import BOM, Node, NotYaml, compose
from team.roster.load import InvalidFile, parse
from team.roster.model import Seat, Team
from team.roster.seats import names_of
from team.store.paths import Place

_NOT_TEXT = ("count", "parked", "stopped", "leads", "env")


class _Entry(NamedTuple):
    """The item of `seats` that declares a seat."""

    seats: Node
    position: int
    node: Node
    names: list[str]  # several, if it has a count


def set_stopped(text: str, place: Place, seat: str, stopped: bool) -> str:
    team = _declaring(text, place, seat)
    if team.seats[seat].stopped == stopped:
        return text
    wanted = {**team.seats, seat: team.seats[seat]._replace(stopped=stopped)}
    edits = _with_mark(text.removeprefix(BOM), seat, wanted)
    return _first_sound(edits, text, place, seat, team._replace(seats=wanted))


def remove_seat(text: str, place: Place, seat: str) -> str:
    team = _declaring(text, place, seat)
    if seat in team.leads:
        title = "coordinator" if seat == team.coordinator else "operator"
        message = f"the file would have no {title} without {seat}"
        raise Unreadable("edit", message, f"name another {title} in the file, and approve it")
    wanted = {name: kept for name, kept in team.seats.items() if name != seat}
    edits = _without(text.removeprefix(BOM), seat, team)
    return _first_sound(edits, text, place, seat, team._replace(seats=wanted))


def restore_seat(text: str, place: Place, approved_text: str, seat: str) -> str:
    """Put back an approved seat that the file lacks, in its old place and with its old mark."""
    team, approved = parse(text, place), _declaring(approved_text, place, seat)
    if seat in team.seats:
        return text
    order = list(approved.seats)
    earlier = [name for name in order[: order.index(seat)] if name in team.seats]
    predecessor = earlier[-1] if earlier else None
    body, source = text.removeprefix(BOM), approved_text.removeprefix(BOM)
    edits = _with_entry(body, source, approved, seat, predecessor)
    wanted = {**team.seats, seat: approved.seats[seat]}
    return _first_sound(edits, text, place, seat, team._replace(seats=wanted))


def _declaring(text: str, place: Place, seat: str) -> Team:
    team = parse(text, place)
    if seat not in team.seats:
        raise Refused("unknown", f'the file has no seat "{seat}"')
    return team


def _first_sound(edits: Iterator[str], text: str, place: Place, seat: str, expected: Team) -> str:
    """The first of `edits` that gives the `expected` team."""
    cause = "other seats share its lines through an anchor"
    with suppress(NotYaml):  # an edit on the way took an anchor that is in use
        for body in edits:
            try:
                after = parse(body, place)
            except InvalidFile as error:
                if "anchor" not in error.first:
                    cause = error.problems[0].message
                continue
            limits = after.limits._replace(seats=expected.limits.seats)  # it may follow the count
            if after._replace(limits=limits, warnings=expected.warnings) == expected:
                return BOM + body if text.startswith(BOM) else body
    message = f"seat {seat} can't be changed in {place.file.name}: {cause}"
    raise Unreadable(
        "edit", message, Repair("edit the file by hand, then run `{}`", TeamCommand("approve"))
    )


def _with_mark(body: str, seat: str, wanted: Mapping[str, Seat]) -> Iterator[str]:
    body = _uncounted(body, seat, wanted)
    entry = _find(body, seat).node
    if wanted[seat].stopped:
        body = splice.set_value(body, entry, "stopped", "true")
    else:
        body = splice.drop_key(body, entry, "stopped")
    # A merge key hands the mark on to other seats, or hands it back to this one.
    while mismarked := next((e for e in _entries(body) if _is_mismarked(e, wanted)), None):
        body = splice.set_value(
            body, mismarked.node, "stopped", _yaml(wanted[mismarked.names[0]].stopped)
        )
    yield body


def _is_mismarked(entry: _Entry, wanted: Mapping[str, Seat]) -> bool:
    seat = wanted.get(entry.names[0])
    return seat is not None and _value(entry.node, "stopped", False) != seat.stopped


def _without(body: str, seat: str, team: Team) -> Iterator[str]:
    entry = _find(body, seat)
    if len(entry.names) > 1 and seat == entry.names[-1]:
        yield splice.set_value(body, entry.node, "count", str(len(entry.names) - 1))
    body = _uncounted(body, seat, team.seats)
    entry = _find(body, seat)
    yield splice.drop_item(body, entry.seats, entry.node)


def _with_entry(
    body: str, source: str, approved: Team, seat: str, predecessor: str | None
) -> Iterator[str]:
    seats = next(_entries(body)).seats
    position = _find(body, predecessor).position + 1 if predecessor else 0
    entry = _find(source, seat)
    wanted = approved.seats[seat]
    for item in (_copied(source, entry, wanted), _spelled(entry, wanted)):
        yield splice.add_item(body, seats, position, item)


def _uncounted(body: str, seat: str, seats: Mapping[str, Seat]) -> str:
    """The same team, in which `seat` and the others of its count have an entry each."""
    entry = _find(body, seat)
    if len(entry.names) == 1:
        return body
    copies = [_copied(body, entry, seats[name]) for name in entry.names[1:]]
    joiner = "\n" if copies[0].startswith("-") else ", "
    body = splice.add_item(body, entry.seats, entry.position + 1, joiner.join(copies))
    first = list(_entries(body))[entry.position]
    return splice.set_value(body, first.node, "count", "1")


def _copied(body: str, entry: _Entry, seat: Seat) -> str:
    """An entry for `seat` alone, in the owner's own lines unless they hold anchors or aliases."""
    if _has_anchor(entry.node):
        item = _spelled(entry, seat)
        return item if entry.seats.is_flow else f"- {item}"
    item = splice.item_text(body, entry.seats, entry.node)
    for key, value in _own_values(entry, seat).items():
        root = compose(item)
        node = root.value[0] if isinstance(root.value, list) else root
        if value is None:
            item = splice.drop_key(item, node, key)
        else:
            item = splice.set_value(item, node, key, _yaml(value))
    return item


def _spelled(entry: _Entry, seat: Seat) -> str:
    """An entry for `seat` alone, on one line that fits a list of any style."""
    values = {key: _as_written(key, node) for key, node in entry.node.value.items()}
    values |= _own_values(entry, seat)
    pairs = (f"{key}: {_yaml(value)}" for key, value in values.items() if value is not None)
    return f"{{ {', '.join(pairs)} }}"


def _as_written(key: str, node: Node) -> Any:
    is_text = isinstance(node.value, str) and key not in _NOT_TEXT
    return node.value if is_text else node.plain()


def _own_values(entry: _Entry, seat: Seat) -> dict[str, str | None]:
    """What sets one of a count apart. None is a key to leave out."""
    if len(entry.names) == 1:
        return {}
    needs_label = seat.label != seat.name or "label" in entry.node.value
    return {"name": seat.name, "label": seat.label if needs_label else None, "count": None}


def _has_anchor(node: Node) -> bool:
    return bool(node.opening.anchor) or any(map(_has_anchor, node.parts))


def _yaml(value: Any) -> str:
    is_word = isinstance(value, str) and value.replace("-", "_").isidentifier()
    if is_word and compose(value).typed == value:
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def _entries(body: str) -> Iterator[_Entry]:
    seats = compose(body).value["seats"]
    for position, node in enumerate(seats.value):
        names = names_of(node.value["name"].value.rstrip("\n"), _value(node, "count", 1))
        yield _Entry(seats, position, node, names)


def _find(body: str, seat: str) -> _Entry:
    return next(entry for entry in _entries(body) if seat in entry.names)


def _value(node: Node, key: str, default: Any) -> Any:
    return node.value[key].typed if key in node.value else default
