"""How each verb's value is printed.

A view is up to three functions: `text` yields the lines, `document` shapes the JSON, and `piped`
gives the bytes for an output that is no terminal. A long view is a module of its own name. Short
ones share a module, in which each function starts with the view's name, as in `status_text`.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Literal

from team.catalog.verb import Verb

_SHARED = {
    "setup": ("init", "approve", "do", "next", "doctor", "schema"),
    "seats": ("action", "status", "attach", "peek", "screen", "answer", "list", "log"),
    "messages": ("send", "inbox", "wait"),
    "unattended": ("watch", "usage"),
    "shipping": ("land", "check", "release"),
    "evidence": ("delegate", "audit", "settle"),
}


def find(verb: Verb, function: Literal["text", "document", "piped"]) -> Any:
    """That function of the verb's view, or None. A front end's module is its own view."""
    shared = next((module for module, views in _SHARED.items() if verb.view in views), None)
    if shared:
        return getattr(import_module(f"{__name__}.{shared}"), f"{verb.view}_{function}", None)
    package = "team.cli.fronts" if verb.front_end else __name__
    return getattr(import_module(f"{package}.{verb.view}"), function, None)


def without_nulls(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}
