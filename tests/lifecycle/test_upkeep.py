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
    del older.seats["a"].record["launched"]["stamps"]  # as it was before the seat became ready
    crash(box, "a")
    upkeep.refresh(project, older)
    assert str(journal(box, "a", "child")[0]["child"]) in box.record("a")["launched"]["stamps"]
