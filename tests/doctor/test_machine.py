from team.doctor.machine import Figures, launch_breaches, measure, watch_breaches
from tests.support.teams import team_of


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
