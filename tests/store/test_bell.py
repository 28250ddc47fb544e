from team.store import bell
from team.store.bell import Bell
from team.store.paths import Place
from team.tasks import board, model


def test_a_change_on_the_board_wakes_each_watch_of_its_project_once(tmp_path):
    place, other = (Place(tmp_path / name, tmp_path / name / "team.yaml") for name in "ab")
    bells = [Bell(place, "one"), Bell(place, "two"), Bell(other, "one")]
    board.add(place, "owner", model.Task("", "A title"))
    assert [each.wait(0) for each in bells] == [True, True, False]
    assert not any(each.wait(0) for each in bells)


def test_a_watch_that_does_not_listen_blocks_nobody(tmp_path):
    place = Place(tmp_path, tmp_path / "team.yaml")
    bell.ring(place)
    deaf = Bell(place, "one")
    for _ in range(70_000):  # more than a pipe holds
        deaf.ring()
    bell.ring(place)
    assert deaf.wait(0)
