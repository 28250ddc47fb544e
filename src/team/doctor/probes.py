"""Ask an agent CLI its version, and whether it is logged in."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Literal

from team.agents.protocol import Startup
from team.host.protocol import Program, ProgramOutput, System
from team.screens.profile import Profile

TIMEOUT_SECONDS = 20
LoginAnswer = Literal["in", "out", "silent", "unasked"]


def version(host: System, profile: Profile, environment: Mapping[str, str]) -> str | None:
    """The CLI's version. None if the CLI has none, or does not tell."""
    if profile.version_args is None:
        return None
    output = _run(host, [profile.binary, *profile.version_args], environment).output
    found = re.search(r"[0-9]{1,9}(\.[0-9]{1,9})+", output)
    return found[0] if found else None


def login(host: System, profile: Profile, variables: Mapping[str, str]) -> LoginAnswer:
    if profile.login.check is None:
        return "unasked"
    status = _run(host, [profile.binary, *profile.login.check], variables).status
    if status is None:
        return "silent"
    return "in" if status == 0 else "out"


def unless_moot(
    host: System, answer: LoginAnswer, profile: Profile, startup: Startup
) -> LoginAnswer:
    """The answer on a CLI's login, unless it is set up for another provider.

    Another provider may need no login. If it does, the seat stops at its sign-in dialog.
    """
    login = profile.login
    if answer != "out" or not login.other_provider:
        return answer
    if re.search(login.other_provider, "\n".join(startup.words), re.MULTILINE):
        return "unasked"
    is_other = host.mentions(startup.config_folder, login.settings, login.other_provider)
    return "unasked" if is_other else "out"


def is_installed(host: System, program: str, environment: Mapping[str, str]) -> bool:
    return host.locate([program], environment.get("PATH", os.defpath)) != [None]


def _run(host: System, command: Sequence[str], environment: Mapping[str, str]) -> ProgramOutput:
    return host.run([Program(command, dict(environment), TIMEOUT_SECONDS)])[0]


def against_tested(version: str, oldest: str, newest: str) -> str | None:
    """Where `version` sits, if that is outside the tested range."""
    if _numbers(version) < _numbers(oldest):
        return f"is older than the tested {oldest}"
    if _numbers(version)[: len(_numbers(newest))] > _numbers(newest):
        return f"is newer than the tested {newest}"
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", version)]
