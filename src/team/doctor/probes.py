"""Ask an agent CLI its version, and whether it is logged in."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from team.agents.protocol import Startup
from team.host import programs
from team.screens.profile import Profile

TIMEOUT_SECONDS = 20
_NOT_STARTED = 127
LoginAnswer = Literal["in", "out", "silent", "unasked"]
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
    output = _run([profile.binary, *profile.version_args], environment).output
    found = re.search(rb"[0-9]{1,9}(\.[0-9]{1,9})+", output)
    return found[0].decode() if found else None


def login(profile: Profile, variables: Mapping[str, str]) -> LoginAnswer:
    if profile.login.check is None:
        return "unasked"
    status = _run([profile.binary, *profile.login.check], variables).status
    if status in (None, _NOT_STARTED):
        return "silent"
    return "in" if status == 0 else "out"


def unless_moot(answer: LoginAnswer, profile: Profile, startup: Startup) -> LoginAnswer:
    """Another provider may need no login. If it does, the seat stops at its sign-in dialog."""
    login = profile.login
    if answer != "out" or not login.other_provider:
        return answer
    texts = list(startup.words)
    for file in Path(startup.config_folder).glob(login.settings):
        with suppress(OSError):
            texts.append(file.read_text(errors="replace"))
    return "unasked" if re.search(login.other_provider, "\n".join(texts), re.MULTILINE) else "out"


def _run(command: Sequence[str], environment: Mapping[str, str]) -> programs.Ended:
    """In the home, so that no project's settings load."""
    home = Path.home()
    return programs.run(
        command, seconds=TIMEOUT_SECONDS, folder=home, environment=environment, keep=4096
    )


def against_tested(version: str, oldest: str, newest: str) -> str | None:
    """Where `version` sits, if that is outside the tested range."""
    if _numbers(version) < _numbers(oldest):
        return f"is older than the tested {oldest}"
    if _numbers(version)[: len(_numbers(newest))] > _numbers(newest):
        return f"is newer than the tested {newest}"
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", version)]
