"""Keep the records true to what runs, between the commands that start and stop seats."""

from team.host import processes, termination
from team.lifecycle import conversations, process_tree
from team.project import Project
from team.seats import folders
from team.seats.snapshot import Snapshot
from team.store import ledger, state
from team.store.facts import StopFact


def refresh(project: Project, snapshot: Snapshot) -> None:
    """Record each seat's children, so that they can be found if they outlive its pane."""
    views = [view for view in snapshot.running if not view.recovered]
    if not views:
        return
    trees = process_tree.of_seats(views)
    with state.edit(project.place) as stored:
        records = state.seats_of(stored["sessions"].get(project.session, {}))
        for view, members in zip(views, trees, strict=True):
            record = records.get(view.name)
            if record and record.launched and view.launch and record.launch == view.launch:
                # The record may know of children, orphans by now, that the snapshot did not.
                known = process_tree.from_stamps(record.launched.stamps)
                orphans = filter(processes.is_alive, set(known) - set(members))
                noted = record.with_stamps(processes.stamps([*members, *orphans]))
                if noted != record:
                    state.update_seat(stored, project.session, view.name, record, noted)


def settle_lost(project: Project, snapshot: Snapshot) -> None:
    """End and close the ledger's launches of which neither a record nor a pane is left."""
    known = {view.launch for view in snapshot.seats.values()}
    known |= {record.launch for record in state.seats_of(snapshot.session).values()}
    facts = []
    for opened in ledger.open_launches(project.place):
        if opened.session != project.session or opened.launch in known:
            continue
        left = process_tree.from_stamps(opened.processes)
        if not any(map(processes.has_terminal, left)):  # else it runs on, out of our sight
            termination.end([termination.Tree(left)])
            conversations.catch_up(project.place, opened.launch)
            folders.remove_scratch(opened.launch)
            facts.append(
                StopFact("done", opened.launch, "gone", processes.stamps(left), opened.host)
            )
    ledger.append(project.place, facts)
