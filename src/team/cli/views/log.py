"""The lines as they were written, or their fields."""

from team.commands.log import Log, fields_of


def text(log: Log) -> list[str]:
    return log.lines


def document(log: Log) -> dict[str, object]:
    return {"file": log.file, "seat": log.seat, "entries": [*map(fields_of, log.lines)]}
