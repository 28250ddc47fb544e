"""The machine's figures, against the file's `machine` limits. An unread figure passes."""

from collections.abc import Iterable, Sequence

from team.host.address import is_pod
from team.host.protocol import Figures, HostName
from team.project import Project
from team.roster.model import Machine, Seat
from team.roster.schema import MACHINE
from team.text import duration

_TINY_MEGABYTES = 20
# For each check, what the owner can do and the key that lifts its refusal.
_WAYS_OUT = {
    "load": ("wait for it to fall", "raise `machine.load_start`"),
    "memory": ("free some", "lower `machine.memory_start`"),
    "disk": ("free some", "lower `machine.disk_min`"),
    "swap-free": ("free some memory", "lower `machine.swap_free_min`"),
    "swap-growth": ("free some memory", "raise `machine.swap_growth_max`"),
}


def figures_of(project: Project, host: HostName) -> Figures:
    """What a host has to spare. Whether a pod has room is for its cluster to judge."""
    if is_pod(host):
        return Figures(0)
    return project.hosts[host].measure("~" if host else str(project.place.root))


def refusals(
    project: Project, seats: Sequence[Seat], now: Figures, earlier: Iterable[Figures] = ()
) -> list[str]:
    """Why the machine can't take `seats`, each reason with what lifts it.

    The default limits are made for real agents, so they refuse no seat as tiny as a practice one.
    """
    limits = project.team.machine
    are_tiny = all(project.profile(seat.cli).megabytes <= _TINY_MEGABYTES for seat in seats)
    if not seats or (are_tiny and limits == Machine(**MACHINE.defaults)):
        return []
    return [
        f"{breach}: {', or '.join(_WAYS_OUT[check])} in the team file and run `team approve`"
        for check, breach in launch_breaches(now, limits, earlier).items()
    ]


def launch_breaches(
    now: Figures, limits: Machine, earlier: Iterable[Figures] = ()
) -> dict[str, str]:
    """The limits that forbid a launch.

    By check name, in the order that they are reported. `earlier` shows swap's growth.
    """
    return _breaches(now, limits, earlier, limits.load_start, limits.memory_start)


def watch_breaches(
    now: Figures, limits: Machine, earlier: Iterable[Figures] = ()
) -> dict[str, str]:
    return _breaches(now, limits, earlier, limits.load_max, limits.memory_min)


def _breaches(
    now: Figures, limits: Machine, earlier: Iterable[Figures], most_load: float, least_memory: float
) -> dict[str, str]:
    found = {}
    if now.load is not None and now.load > most_load:
        found["load"] = f"the load is {now.load:.1f} per core, above {most_load:g}"
    if now.memory is not None and now.memory < least_memory:
        found["memory"] = f"free memory is {int(now.memory)}%, below {least_memory:g}%"
    if now.disk is not None and now.disk < limits.disk_min:
        found["disk"] = f"free disk is {_size(now.disk)}, below {_size(limits.disk_min)}"
    if now.swap_free is not None and now.swap_free < (least := limits.swap_free_min or 0):
        found["swap-free"] = f"free swap is {_size(now.swap_free)}, below {_size(least)}"
    window, most = limits.swap_growth_window, limits.swap_growth_max
    if (growth := _swap_growth(now, earlier, window)) > most:
        grew = f"swap grew by {_size(growth)} in {duration(window)}"
        found["swap-growth"] = f"{grew}, above {_size(most)}"
    return found


def _swap_growth(now: Figures, earlier: Iterable[Figures], window: float) -> float:
    recent = (then.swap_used for then in earlier if 0 <= now.at - then.at <= window)
    lowest = min((used for used in recent if used is not None), default=None)
    return 0 if lowest is None or now.swap_used is None else now.swap_used - lowest


def _size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
