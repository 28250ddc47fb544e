from team.commands.release import Released
from team.text import columns


def text(result: Released) -> list[str]:
    rows = [(name, *check) for name, check in result.checks.items()]
    return columns([("check", "status", "detail"), *rows])
