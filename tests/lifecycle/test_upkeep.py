from team.lifecycle import upkeep
from team.project import Project
from team.seats import snapshot
from team.store.paths import Place
from tests.support.seats import crash, faulty_seat, journal


def test_an_older_snapshot_does_not_erase_a_recorded_child(box, monkeypatch):
    box.up(faulty_seat(box, "a", "--leave-child"))
    monkeypatch.setenv("HOME", str(box.home))
    project = Project(Place(box.root, box.file))
    older = snapshot.take(project)
    view = older.seats["a"]
    older.seats["a"] = view._replace(record=view.record.with_stamps({}))  # as before it was ready
    crash(box, "a")
    upkeep.refresh(project, older)
    assert str(journal(box, "a", "child")[0]["child"]) in box.record("a")["launched"]["stamps"]
