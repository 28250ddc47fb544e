"""Which agent CLIs have a profile, and what their processes are called.

Nearly every command asks, if only to place its caller. So this loads no YAML parser, whose
import alone would add a fifth to a short command's time.
"""

import os
from functools import cache

FOLDER = os.path.dirname(__file__)


@cache
def names() -> tuple[str, ...]:
    clis = (name.replace("_", "-") for name in sorted(os.listdir(FOLDER)))
    return tuple(cli for cli in clis if os.path.isfile(_file_of(cli)))


@cache
def process_names() -> frozenset[str]:
    """Every CLI's processes."""
    return frozenset(name for cli in names() for name in list_in(cli, "processes"))


@cache
def instruction_files() -> tuple[str, ...]:
    """What projects call the files that instruct an agent."""
    return tuple(sorted({name for cli in names() for name in list_in(cli, "instruction_files")}))


def list_in(cli: str, key: str) -> list[str]:
    """The words of the line `key: [a, b]`. A test holds every profile to that form."""
    listed = source(cli).partition(f"\n{key}: [")[2].partition("]")[0]
    return listed.replace(",", " ").split()


def source(cli: str) -> str:
    with open(_file_of(cli), encoding="utf-8") as file:
        return file.read()


def _file_of(cli: str) -> str:
    return os.path.join(FOLDER, cli.replace("-", "_"), "profile.yaml")
