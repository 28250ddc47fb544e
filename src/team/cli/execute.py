"""Run one verb and print its value. The one place where a failure becomes an exit code."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from team.catalog.verb import Verb
from team.cli import arguments, json_view, views
from team.cli.terminal import Terminal
from team.errors import TeamError, Unreadable, UsageError, as_our_fault, of_system

if TYPE_CHECKING:
    from team.authority.caller import Caller


class Bug(TeamError):
    """A failure that we did not expect."""

    exit_code = 3


def execute(verb: Verb, words: list[str], *, as_json: bool, caller: "Caller | None" = None) -> int:
    """A `caller` is a far seat, for which no front end is ever started."""
    terminal = Terminal(verb.message_prefix, quiet=as_json)
    try:
        with terminal:
            options = arguments.parse(verb, words)
            return show(verb, _result(verb, options, terminal, caller), terminal)
    except TeamError as error:
        return report(verb, error, terminal)
    except BrokenPipeError:
        raise
    except OSError as error:
        return report(verb, of_system(error), terminal)
    except Exception as error:
        return report(verb, _as_bug(error), terminal)


def show(verb: Verb, result: Any, terminal: Terminal) -> int:
    """Print a verb's value, and return its exit code."""
    if result is None:  # the verb had the terminal to itself
        return 0
    if terminal.quiet:
        json_view.write(json_view.of_result(verb, result, terminal), terminal.output)
    elif (piped := views.find(verb, "piped")) and not sys.stdout.isatty():
        terminal.write(piped(result))
    else:
        terminal.print(*views.find(verb, "text")(result))
    return int(getattr(result, "exit_code", 0))


def _result(
    verb: Verb, options: dict[str, Any], terminal: Terminal, caller: "Caller | None"
) -> Any:
    if verb.front_end and caller is None:
        del options["json"]
        return import_module(f"team.cli.fronts.{verb.module}").run(terminal, **options)

    from team.commands.invoke import invoke

    return invoke(verb, options, terminal, caller)


def report(verb: Verb, error: TeamError, terminal: Terminal) -> int:
    if terminal.quiet:
        json_view.write(json_view.of_error(verb, error, terminal.notice), terminal.output)
    else:
        prefix, causes = f"team {verb.message_prefix}: ", error.message.split("\n")
        lines = [line if line.startswith(" ") else prefix + line for line in causes]
        if error.repair and str(error.repair) not in error.message:  # say it only once
            lines.append(f"  repair: {error.repair}")
        if isinstance(error, UsageError):
            lines.append(verb.usage)
        terminal.print(*lines, stream=sys.stderr)
    return verb.unreadable_exit if isinstance(error, Unreadable) else error.exit_code


def _as_bug(error: Exception) -> Bug:
    import traceback

    from team.store import files, paths

    report = paths.data_folder() / "crash.log"
    try:
        files.write_atomic(report, "".join(traceback.format_exception(error)))
        repair = f"report it, with the details in {report}"
    except OSError:
        repair = "report it"
    return Bug("bug", as_our_fault(error), repair)
