"""What the machine has to spare, against the file's `machine` limits. An unread figure passes."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from team.roster.model import Machine
from team.text import duration


class Figures(NamedTuple):
    at: float  # seconds since the epoch
    load: float | None = None  # over one minute, per core
    memory: float | None = None  # percent available
    disk: float | None = None  # bytes, like the rest
    swap_free: float | None = None  # None on a machine without swap
    swap_used: float | None = None


def measure(root: Path) -> Figures:
    import psutil

    return Figures(
        time.time(),
        _read(lambda: os.getloadavg()[0] / (os.cpu_count() or 1)),
        _read(lambda: 100 - psutil.virtual_memory().percent),
        _read(lambda: psutil.disk_usage(str(root)).free),
        _read(lambda: swap.free if (swap := psutil.swap_memory()).total else None),
        _read(lambda: psutil.swap_memory().used),
    )


def _read(figure: Callable[[], float | None]) -> float | None:
    try:
        return figure()
    except OSError:
        return None


def launch_breaches(
    now: Figures, limits: Machine, earlier: Iterable[Figures] = ()
) -> dict[str, str]:
    """By check name, in the order that they are reported. `earlier` shows swap's growth."""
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
