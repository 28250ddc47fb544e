"""`team list`: every team that was ever approved on this machine."""

from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from team.approvals import approval, changes, index
from team.commands import needs
from team.commands.call import Call
from team.errors import TeamError, Unreadable
from team.host.tags import seat_panes
from team.project import Project, connect_session, own_session, sessions_in_use
from team.roster.load import parse, read_text
from team.roster.model import Team
from team.scheduler import concurrently
from team.seats import snapshot
from team.store import state
from team.store.files import read_json
from team.store.paths import FILE_IN_ROOT, Place, config_folder

_ID = "[0-9a-f]" * 12


class TeamRow(NamedTuple):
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
    needs: tuple[str, ...] = ()  # what waits for the owner


class TeamList(NamedTuple):
    """The result of `team list`."""

    teams: list[TeamRow]


def run(call: Call) -> TeamList:
    folder = config_folder()
    entries = sorted(folder.iterdir()) if folder.exists() else []
    stores = [entry for entry in entries if entry.match(f"*-{_ID}") and entry.is_dir()]
    found = concurrently([partial(_rows, store) for store in stores])
    return TeamList([row for rows in found for row in rows])


def _rows(store: Path) -> list[TeamRow]:
    """Each file's own session, then the project's others. What is wrong stays in these rows."""
    blank = TeamRow(store.name.rpartition("-")[0])
    teams: dict[str, tuple[TeamRow, Place, Team]] = {}
    unreadable = []
    for path in _records(store):
        row = blank
        try:
            place, approved_text = _approved(path)
            row = row._replace(root=place.root)
            team, problems = _team(place, approved_text)
            row = row._replace(
                project=team.project, seats_declared=len(team.seats), problems=problems
            )
            state.read(place)
            teams.setdefault(own_session(place, team), (row, place, team))
        except (TeamError, OSError) as error:
            unreadable.append(_unreadable(row, error))
    rows = [_observed(name, *found) for name, found in teams.items()]
    for found in list(teams.values())[:1]:
        place = found[1]
        names = dict.fromkeys([*state.read(place)["sessions"], *sessions_in_use(place)])
        others = (_observed(name, *found) for name in names if name not in teams)
        rows += (other for other in others if other.running is not False)
    return [*rows, *unreadable]


def _records(store: Path) -> list[Path]:
    """The first file's may be missing, if only another file was approved."""
    first, others = store / "approval.json", sorted(store.glob(f"approval-{_ID}.json"))
    return [first, *others] if first.exists() or not others else others


def _approved(path: Path) -> tuple[Place, str]:
    """The signature is not checked: a team runs on when its approval no longer verifies."""
    try:
        record = read_json(path)
        root, text = Path(record["root"]), str(record.get("file", ""))
    except (ValueError, LookupError, TypeError):
        raise Unreadable("approval", f"the approval {path} is malformed") from None
    usual, aimed = Place(root, root / FILE_IN_ROOT), Place(root, root / "team.yaml")
    was_aimed = not usual.file.exists() and (aimed.state.exists() or aimed.file.exists())
    guess = aimed if was_aimed else usual  # for a store from before the index
    places = (Place(root, root / name) for name in index.read(guess))
    return next((each for each in places if approval.path_of(each) == path), guess), text


def _team(place: Place, approved_text: str) -> tuple[Team, tuple[str, ...]]:
    """The roster in force, and what is wrong with the file."""
    try:
        written = parse(read_text(place), place)
    except Unreadable:
        if not approved_text:
            raise
    else:
        approved = parse(approved_text, place) if approved_text else None
        return changes.in_force(written, approved), ()
    if not place.root.exists():
        problem = "its folder is gone"
    else:
        problem = f"its team file is {'invalid' if place.file.exists() else 'missing'}"
    return parse(approved_text, place), (problem,)


def _observed(session: str, row: TeamRow, place: Place, team: Team) -> TeamRow:
    row = row._replace(session=session)
    try:
        record = state.read_session(place, session)
        mux = connect_session(place, session, team, record).local.mux
        panes = mux.panes()
    except (TeamError, OSError) as error:
        return _unreadable(row, error)
    labels = {name: seat.label for name, seat in team.seats.items()}
    found = seat_panes(panes or (), state.seats_of(record), labels)
    live = [each for each in found if each.pane.front and each.proof != "restored"]
    return _with_needs(row, place)._replace(
        status="not running" if panes is None else "running",
        running=panes is not None,
        multiplexer=mux.name,
        seats_running=len(live),
    )


def _with_needs(row: TeamRow, place: Place) -> TeamRow:
    try:
        project = Project(place, row.session, fall_back=True)
        found = needs.of(project, snapshot.take(project))
    except (TeamError, OSError) as error:
        return row if row.problems else _unreadable(row, error)
    return row._replace(needs=tuple(need.what for need in found))


def _unreadable(row: TeamRow, error: Exception) -> TeamRow:
    return row._replace(problems=(*row.problems, str(error).partition("\n")[0]))
