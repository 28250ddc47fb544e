"""A command's value, or its failure, as one JSON document."""

import json
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any, TextIO

from team.catalog.verb import Verb
from team.cli import views
from team.console import Console
from team.errors import TeamError, Unreadable, UsageError


def of_result(verb: Verb, result: Any, console: Console) -> dict[str, Any]:
    """The document for a verb's value.

    The value's own fields, unless the verb's view has a `document` function.
    """
    shape = views.find(verb, "document")
    fields = _plain(shape(result) if shape else result)
    document = {"schema": _schema(verb.family), "format": 1, **fields}
    if console.notes:
        document["notes"] = [*console.notes, *document.get("notes", [])]
    if console.notice:
        document["notice"] = console.notice
    return document


def of_error(verb: Verb | None, error: TeamError, notice: str | None = None) -> dict[str, Any]:
    command = verb.family if verb else "team"
    code = "usage" if isinstance(error, UsageError) else "configuration"
    is_unreadable = isinstance(error, Unreadable)
    reason = code if verb and verb.coarse_ids and is_unreadable else error.reason
    repair = str(error.repair) if error.repair else None
    fields = {"id": f"{command}.{reason}", "message": error.message, "repair": repair}
    if error.rule:
        fields["rule"] = error.rule
    if verb and verb.error_codes and is_unreadable:
        fields["code"] = code
    document: dict[str, Any] = {"schema": _schema("error"), "error": fields}
    if notice:
        document["notice"] = notice
    return document


def write(document: Mapping[str, Any], stream: TextIO) -> None:
    """Print it. A field that is an iterator is a list too long to hold, its items JSON already."""
    long = {name: items for name, items in document.items() if isinstance(items, Iterator)}
    rest = {name: value for name, value in document.items() if name not in long}
    stream.write(json.dumps(rest, indent=2).removesuffix("\n}"))
    for name, items in long.items():
        stream.write(f',\n  "{name}": [')
        stream.writelines(f"{',' * bool(at)}\n    {item}" for at, item in enumerate(items))
        stream.write("\n  ]")
    stream.write("\n}\n")


def _schema(name: str) -> dict[str, object]:
    return {"name": f"team.{name}", "version": 1}


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value
