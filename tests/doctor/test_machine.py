import psutil

from team.doctor.machine import launch_breaches, refusals, watch_breaches
from team.host.resources import Figures, measure
from tests.support.real_clis import real_seat
from tests.support.teams import approved_project, team_of


def test_each_breach_by_its_check():
    limits = team_of(machine={"swap_free_min": "2GB"}).machine
    now = Figures(1000, load=4.2, memory=8.4, disk=5e8, swap_free=1e9, swap_used=3e9)
    earlier = [Figures(100, swap_used=0), Figures(900, swap_used=1.5e9)]
    assert launch_breaches(now, limits, earlier) == {
        "load": "the load is 4.2 per core, above 3",
        "memory": "free memory is 8%, below 25%",
        "disk": "free disk is 500 MB, below 10.0 GB",
        "swap-free": "free swap is 1.0 GB, below 2.0 GB",
        "swap-growth": "swap grew by 1.5 GB in 10m, above 1.0 GB",
    }
    assert list(watch_breaches(now, team_of().machine)) == ["memory", "disk"]


def test_an_unread_figure_passes(tmp_path):
    assert launch_breaches(Figures(0), team_of(machine={"swap_free_min": "2GB"}).machine) == {}
    assert measure(tmp_path).disk > 0 and measure(tmp_path / "gone").disk is None


def test_a_gauge_that_raises_is_unknown(tmp_path, monkeypatch):
    def fail():
        raise RuntimeError("host_statistics64(HOST_VM_INFO64) syscall failed")

    monkeypatch.setattr(psutil, "virtual_memory", fail)
    monkeypatch.setattr(psutil, "swap_memory", fail)
    now = measure(tmp_path)
    assert (now.memory, now.swap_free, now.swap_used) == (None, None, None)


def test_each_refusal_names_its_key_and_the_defaults_spare_practice_seats():
    project = approved_project("a", real_seat("b", "codex"))
    practice, real = project.team.seats.values()
    busy = Figures(0, load=3.3, memory=8)
    assert refusals(project, [practice], busy) == []
    assert refusals(project, [practice, real], busy) == [
        "the load is 3.3 per core, above 3: wait for it to fall"
        ", or raise `machine.load_start` in the team file and run `team approve`",
        "free memory is 8%, below 25%: free some"
        ", or lower `machine.memory_start` in the team file and run `team approve`",
    ]
