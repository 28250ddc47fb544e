"""The schema alone, so that it can be redirected to a file."""

import json

from team.commands.schema import Schema


def text(result: Schema) -> list[str]:
    return [json.dumps(result.json_schema, indent=2)]
