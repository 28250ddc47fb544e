"""Run a verb from the catalog. Every front end comes through here."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from team.commands.call import Call
from team.commands.catalog.verb import Verb
from team.console import Console
from team.errors import Refused, Unreadable

if TYPE_CHECKING:
    from team.authority.caller import Caller


def invoke(
    verb: Verb, options: Mapping[str, Any], console: Console, caller: "Caller | None" = None
) -> Any:
    """The verb's value. Options that are left out count as not given."""
    keywords = {option.dest: options.get(option.dest, option.default) for option in verb.options}
    del keywords["json"]
    aim = {name: keywords.pop(name, None) for name in ("team_file", "session")}
    call = Call(verb.name, console, caller=caller, **aim)
    call.falls_back = verb.falls_back
    function = getattr(import_module(f"team.commands.{verb.module}"), verb.function)
    try:
        return function(call, **keywords)
    except BrokenPipeError:
        raise
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not error.filename and _folder_is_gone():
            message = "the working folder no longer exists"
            raise Unreadable("system", message, "`cd` to the project") from error
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        repair = "check the disk's free space and the permissions, then run this again"
        raise Refused("system", cause, repair) from error


def _folder_is_gone() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False
