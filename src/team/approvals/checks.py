"""Pin each budget account's check to one file, so that only what the owner approved is run."""

import hashlib
from collections.abc import Mapping

from team.approvals.record import PinnedCheck
from team.errors import Refused
from team.host.shell import find_program
from team.roster.model import Team
from team.store.paths import Place


def pin(command: str, place: Place) -> PinnedCheck | None:
    """Identify the file that `command` runs.

    None if `command` is no executable file that we can read.
    """
    if not (found := find_program(str(place.root / command) if "/" in command else command)):
        return None
    try:
        with open(found, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
    return PinnedCheck(command, found, digest)


def pin_all(team: Team, place: Place) -> dict[str, PinnedCheck]:
    pinned, faults = {}, []
    for name, account in team.budgets.accounts.items():
        if not account.check:
            continue
        if check := pin(account.check, place):
            pinned[name] = check
        else:
            where = "from the project root" if "/" in account.check else "on the PATH"
            faults.append(f'the check for {name}, "{account.check}", is no executable file {where}')
    if faults:
        raise Refused("check", "\n".join(faults), "create it, and make it executable with chmod +x")
    return pinned


def differences(now: Mapping[str, PinnedCheck], approved: Mapping[str, PinnedCheck]) -> list[str]:
    return [f"the check for {name} changed" for name in now if now[name] != approved.get(name)]
