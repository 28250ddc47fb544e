"""`team list`: every team that was ever approved on this machine."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from team.commands.call import Call
from team.doctor.probes import concurrently
from team.errors import TeamError, Unreadable
from team.host.mux.choose import choose
from team.host.tags import Tag, is_same_terminal
from team.roster.load import parse, read_text
from team.roster.model import Team
from team.store import ledger, state
from team.store.files import read_json
from team.store.paths import FILE_IN_ROOT, Place, config_folder
from team.store.state import SessionRecord

_ID = "[0-9a-f]" * 12


class Row(NamedTuple):
    """One session of a team."""

    project: str
    root: Path | None = None
    session: str | None = None
    status: Literal["running", "not running", "unreadable"] = "unreadable"
    running: bool | None = None
    multiplexer: str | None = None
    seats_running: int | None = None
    seats_declared: int | None = None
    problems: tuple[str, ...] = ()


class Listing(NamedTuple):
    teams: list[Row]


def run(call: Call) -> Listing:
    folder = config_folder()
    entries = sorted(folder.iterdir()) if folder.exists() else []
    stores = [entry for entry in entries if entry.match(f"*-{_ID}") and entry.is_dir()]
    found = concurrently([partial(_rows, store) for store in stores])
    return Listing([row for rows in found for row in rows])


def _rows(store: Path) -> list[Row]:
    """Whatever is wrong with one team stays in its rows."""
    row = Row(store.name.rpartition("-")[0])
    try:
        place, approved_text = _approved(store)
        row = row._replace(root=place.root)
        team, problems = _team(place, approved_text)
        row = row._replace(project=team.project, seats_declared=len(team.seats), problems=problems)
        records = state.read(place)["sessions"]
    except (TeamError, OSError) as error:
        return [_unreadable(row, error)]
    names = dict.fromkeys([team.session, *records, *_sessions_in_ledger(place)])
    own, *others = (
        _observed(row._replace(session=name), place, team, records.get(name, {})) for name in names
    )
    return [own, *(other for other in others if other.running is not False)]


def _approved(store: Path) -> tuple[Place, str]:
    """The signature is not checked: a team runs on when its approval no longer verifies."""
    path = store / "approval.json"
    try:
        record = read_json(path)
        root, text = Path(record["root"]), str(record.get("file", ""))
    except (ValueError, LookupError, TypeError):
        raise Unreadable("approval", f"the approval {path} is malformed") from None
    usual, aimed = Place(root, root / FILE_IN_ROOT), Place(root, root / "team.yaml")
    was_aimed = not usual.file.exists() and (aimed.state.exists() or aimed.file.exists())
    return aimed if was_aimed else usual, text


def _team(place: Place, approved_text: str) -> tuple[Team, tuple[str, ...]]:
    """The file's team, or else the approved copy's with the reason why."""
    try:
        return parse(read_text(place), place), ()
    except Unreadable:
        if not approved_text:
            raise
    if not place.root.exists():
        problem = "its folder is gone"
    else:
        problem = f"its team file is {'invalid' if place.file.exists() else 'missing'}"
    return parse(approved_text, place), (problem,)


def _sessions_in_ledger(place: Place) -> list[str]:
    """The ledger is outside the project, so it remembers a `--session` when the state is lost."""
    with suppress(Unreadable):  # `team audit` reports a damaged database
        return [launch.session for launch in ledger.open_launches(place)]
    return []


def _observed(row: Row, place: Place, team: Team, record: SessionRecord) -> Row:
    seats = record.get("seats", {})
    try:
        mux = choose(place, str(row.session), team.multiplexer, record)
        panes = mux.panes()
    except (TeamError, OSError) as error:
        return _unreadable(row, error)
    by_pane = {seat.get("pane"): seat for seat in seats.values()}
    live = [
        pane
        for pane in panes or ()
        if pane.front
        if Tag.parse(pane.tag) or (pane.id in by_pane and is_same_terminal(by_pane[pane.id], pane))
    ]
    return row._replace(
        status="not running" if panes is None else "running",
        running=panes is not None,
        multiplexer=mux.name,
        seats_running=len(live),
    )


def _unreadable(row: Row, error: Exception) -> Row:
    return row._replace(problems=(*row.problems, str(error).partition("\n")[0]))
