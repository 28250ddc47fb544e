"""What the machine has to spare. A gauge that can't be read is None."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from team.host import programs, shell
from team.host.protocol import Figures

_SYSCTL_SECONDS = 5


def measure(root: Path) -> Figures:
    """The figures now, with the free space of the volume that holds `root`."""
    import psutil

    return Figures(
        time.time(),
        _read(lambda: os.getloadavg()[0] / (os.cpu_count() or 1)),
        _read(_memory_level if psutil.MACOS else lambda: 100 - psutil.virtual_memory().percent),
        _read(lambda: disk.free if (disk := psutil.disk_usage(str(root))).total else None),
        _read(lambda: swap.free if (swap := psutil.swap_memory()).total else None),
        _read(lambda: psutil.swap_memory().used),
    )


def mount_points() -> list[str]:
    import psutil

    return [each.mountpoint for each in psutil.disk_partitions(all=True)]


def _memory_level() -> float:
    """macOS's own percentage. By psutil's a healthy Mac is full: it compresses what it can."""
    command = [shell.find_program("sysctl") or "/usr/sbin/sysctl", "-n", "kern.memorystatus_level"]
    return int(programs.run(command, seconds=_SYSCTL_SECONDS, keep=16).output)


def _read(gauge: Callable[[], float | None]) -> float | None:
    try:
        return gauge()
    except Exception:  # what psutil raises differs by system and by release
        return None
