"""Tells whether two processes run the same installed files. It imports next to nothing."""

import os

PACKAGE = os.path.dirname(os.path.dirname(__file__))


def version() -> str:
    """Another text once the package has moved, or any of its sources has another date."""
    dates, folders = [], [PACKAGE]
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith(".py"):
                dates.append(entry.stat().st_mtime_ns)
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return f"{PACKAGE} {hash(tuple(sorted(dates))):x}"
