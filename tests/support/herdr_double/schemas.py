"""Checks against herdr's own JSON Schemas, which are not ours to ship and may be absent."""

import json
from pathlib import Path

import jsonschema
import pytest

_FOLDER = Path(__file__).parents[3].parent / "shared/data/herdr"
SCHEMA_VERSIONS = ("0.8.2", "0.9.0")


def check(version, kind, documents):
    """`kind` is `request`, `success_response`, `error_response` or `event`."""
    path = _FOLDER / f"herdr-api-{version}.schema.json"
    if not path.exists():
        pytest.skip(f"{path} is not here")
    schema = json.loads(path.read_text()) | {"$ref": f"#/schemas/{kind}"}
    validator = jsonschema.Draft202012Validator(schema)
    assert documents
    for text in {json.dumps(document) for document in documents}:
        validator.validate(json.loads(text))
