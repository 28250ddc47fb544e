"""Keep the records true to what runs, between the commands that start and stop seats."""

from team.authority.project import Project
from team.lifecycle import family
from team.seats import folders
from team.seats.snapshot import Snapshot
from team.store import ledger, state


def refresh(project: Project, snapshot: Snapshot) -> None:
    """Record each seat's children, so that they can be found if they outlive its pane."""
    views = [view for view in snapshot.running if not view.recovered]
    families = family.of_seats(views)
    if not views:
        return
    with state.edit(project.place) as stored:
        records = stored["sessions"].get(project.session, {}).get("seats", {})
        for view, processes in zip(views, families, strict=True):
            record = records.get(view.name)
            if record and "launched" in record and record.get("launch", "") == view.launch:
                record["launched"]["stamps"] = family.stamps(processes)


def settle_lost(project: Project, snapshot: Snapshot) -> None:
    """Close the ledger's launches of which neither a record nor a pane is left."""
    known = {view.launch for view in snapshot.seats.values()}
    known |= {record.get("launch") for record in snapshot.session.get("seats", {}).values()}
    opened = ledger.open_launches(project.place)
    lost = [
        each.launch
        for each in opened
        if each.session == project.session and each.launch not in known
    ]
    for launch in lost:
        folders.remove_scratch(launch)
    fact = {"kind": "stop", "event": "done", "how": "gone", "processes": {}}
    ledger.append(project.place, [fact | {"launch": launch} for launch in lost])
