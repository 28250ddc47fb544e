"""Run a verb from the catalog. Every front end comes through here, and so past its rights."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from team.catalog.verb import Verb
from team.commands.call import Call, NotOwnTeam
from team.console import Console
from team.errors import Refused, TeamError, of_system

if TYPE_CHECKING:
    from team.authority.caller import Caller


def invoke(
    verb: Verb,
    options: Mapping[str, Any],
    console: Console,
    caller: "Caller | None" = None,
    **extras: Any,
) -> Any:
    """Check the caller's rights and run the verb.

    Options that are left out count as not given. `extras` are the front end's own keywords.
    """
    if caller and caller.host:
        options = _confined(verb, options, caller)
    keywords = {option.dest: options.get(option.dest, option.default) for option in verb.options}
    del keywords["json"]
    aim = {name: keywords.pop(name, None) for name in ("team_file", "session")}
    call = Call(verb.name, console, caller=caller, falls_back=verb.falls_back, **aim)
    try:
        call.denials = [each for right in verb.rights_for(options) if (each := call.refusal(right))]
        function = _function_for(verb, call.denials, dry_run=bool(keywords.get("dry_run")))
        module = import_module(f"team.commands.{verb.module}")
        return getattr(module, function)(call, **keywords, **extras)
    except TeamError as error:
        if error.repair:
            error.repair = call.advice(error.repair)
        raise
    except BrokenPipeError:
        raise
    except OSError as error:
        raise of_system(error) from error


def _confined(verb: Verb, options: Mapping[str, Any], caller: "Caller") -> Mapping[str, Any]:
    """A far seat has its tools alone, and can name none of the owner's files and sessions."""
    if caller.seat is None:
        raise Refused("caller", f"this call is {caller}")
    if not verb.is_for_far_seats:
        raise Refused("far", f"a seat on another machine can't run `{verb.name}`: ask the owner")
    for option in verb.options:
        is_barred = option.is_path or option.dest in ("session", "follow")
        if is_barred and option.dest != "file" and options.get(option.dest):
            raise Refused("far", f"a seat on another machine can't give {option.name}")
    # Its host has read the file, and what that held is our input.
    return {**options, "file": "-"} if options.get("file") else options


def _function_for(verb: Verb, denials: list[Refused], *, dry_run: bool) -> str:
    """What may run. A dry run lists the rights that its caller lacks, unless it is aimed away."""
    if not denials or (dry_run and not isinstance(denials[0], NotOwnTeam)):
        return verb.function
    if verb.explains_refusal:
        return "refused"
    raise denials[0]
