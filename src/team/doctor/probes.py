"""Ask an agent CLI its version, and whether it is logged in."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from team.screens.profiles import Profile

PATIENCE = 20  # seconds
Login = Literal["in", "out", "silent", "unasked"]
_Result = TypeVar("_Result")


def concurrently(jobs: Sequence[Callable[[], _Result]]) -> list[_Result]:
    """Each job waits on a program of its own."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: job(), jobs))


def version(profile: Profile, environment: Mapping[str, str]) -> str | None:
    """None if the CLI has none, or does not tell."""
    if profile.version_args is None:
        return None
    answer = _run([profile.binary, *profile.version_args], environment)
    found = re.search(r"[0-9]{1,9}(\.[0-9]{1,9})+", answer[1]) if answer else None
    return found[0] if found else None


def login(profile: Profile, environment: Mapping[str, str], assignments: str = "") -> Login:
    """`assignments` lead a seat's launch line, where they may pick another account."""
    if profile.login.check is None or "$(" in assignments or "`" in assignments:
        return "unasked"
    shell = ["/bin/sh", "-c", f'{assignments} exec "$@"', "sh"] if assignments else []
    answer = _run([*shell, profile.binary, *profile.login.check], environment)
    return "silent" if answer is None else "in" if answer[0] == 0 else "out"


def _run(command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, str] | None:
    """The exit status and the output. It runs in the home, so that no project's settings load."""
    try:
        process = subprocess.Popen(
            command,
            cwd=Path.home(),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError:
        return None
    with process:
        try:
            output = process.communicate(timeout=PATIENCE)[0]
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
    return process.returncode, output.decode(errors="replace")


def against_tested(version: str, oldest: str, newest: str) -> str | None:
    """Where `version` sits, if that is outside the tested range."""
    if _numbers(version) < _numbers(oldest):
        return f"is older than the tested {oldest}"
    if _numbers(version)[: len(_numbers(newest))] > _numbers(newest):
        return f"is newer than the tested {newest}"
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", version)]
