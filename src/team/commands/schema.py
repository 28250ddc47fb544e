"""`team schema`: the team file's JSON Schema."""

from typing import Any, NamedTuple

from team.commands.call import Call
from team.roster.schema import json_schema


class Schema(NamedTuple):
    """The result of `team schema`."""

    json_schema: dict[str, Any]


def run(call: Call) -> Schema:
    return Schema(json_schema())
