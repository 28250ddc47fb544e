"""`team release check`: ask each service whether a version was released. It writes nothing."""

from typing import NamedTuple

from team.commands.call import Call
from team.errors import UsageError
from team.releases import checks
from team.releases import version as versions
from team.roster.load import parse, read_text
from team.text import did_you_mean


class Released(NamedTuple):
    """The result of `team release check`."""

    package: str
    version: str
    checks: dict[str, checks.CheckResult]

    @property
    def exit_code(self) -> int:
        statuses = {check.status for check in self.checks.values()}
        if "unknown" in statuses:
            return 2
        return 1 if "missing" in statuses else 0


def check(call: Call, *, release: str) -> Released:
    package, _, version = release.rpartition("@")
    if not package:
        raise UsageError(f'"{release}" is not <package@version>')
    if not versions.is_valid(version):
        examples = "such as 1.4.0 or 2.0.0-rc.1, with no v"
        raise UsageError(f'"{version}" is no SemVer version, {examples}')
    declared = {each.package: each for each in parse(read_text(call.place), call.place).releases}
    if package not in declared:
        hint = did_you_mean(package, list(declared))
        raise UsageError(f'"{package}" is not declared in the team file\'s `releases`{hint}')
    rows = checks.run(declared[package], version, interactive=call.console.can_ask)
    return Released(package, version, rows)
