"""The `team` command: find the verb, and import no more than it needs."""

import atexit
import gc
import io
import os
import sys

from team import __version__
from team.catalog import VERBS, name_and_rest
from team.cli import help
from team.store import status_socket
from team.text import did_you_mean, printable

EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # a stored path must read the same in every locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, stream) is None:  # closed by the caller, as in `team up >&-`
            setattr(sys, stream, open(os.devnull, mode))  # noqa: SIM115
    for output in (sys.stdout, sys.stderr):
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(errors="backslashreplace")
    # Imports make many objects and little garbage; collecting during them costs a tenth of a run.
    gc.set_threshold(100_000)
    # Taking the modules apart at the exit costs as much. Registered first, this runs last: after
    # every thread has ended and every library has tidied up.
    code = EXIT_FAILED
    atexit.register(lambda: _leave(code))
    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except SystemExit as ending:  # from a signal's handler
        code = int(ending.code or 0)
    except KeyboardInterrupt:
        code = EXIT_INTERRUPTED
    except OSError as error:  # what is left in the buffer would fail again at the exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = EXIT_CLOSED_PIPE
        if not isinstance(error, BrokenPipeError):
            print(f"team: the output could not be written: {error.strerror}", file=sys.stderr)
            code = EXIT_FAILED
    sys.exit(code)


def _leave(code: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def dispatch(words: list[str]) -> int:
    name, rest = name_and_rest(words)
    words = name + rest
    if not name and ("--version" in rest or "-V" in rest):
        if "--json" in words:
            schema = '{"name": "team.version", "version": 1}'
            print(f'{{"schema": {schema}, "format": 1, "version": "{__version__}"}}')
        else:
            print(f"team {__version__}")
        return 0
    if name[:1] == ["help"]:
        return dispatch(["--help", *words[1:]])
    flags = words[: words.index("--")] if "--" in words else words
    wants_help = "--help" in flags or "-h" in flags
    if not words and _is_in_project():
        name = ["next"]
    verb = VERBS.get(" ".join(name))
    if verb is None:
        return _no_such_verb(name, rest, wants_help=wants_help or not words)
    if wants_help:
        print(help.of_verb(verb))
        return 0
    is_plain_status = words in (["status"], ["status", "--json"])
    if is_plain_status and (answer := status_socket.ask(as_json=bool(rest))):
        code, output = answer
        sys.stdout.write(output)
        return code

    from team.cli.execute import execute

    return execute(verb, rest, as_json="--json" in flags)


def _is_in_project() -> bool:
    from team.errors import TeamError
    from team.roster.find import find

    try:
        find(None)
    except (TeamError, OSError):
        return False
    return True


def _no_such_verb(name: list[str], rest: list[str], *, wants_help: bool) -> int:
    first = name[0] if name else ""
    family = [verb for verb in VERBS.values() if verb.name.startswith(first + " ")]
    usages = "\n".join(verb.usage for verb in family)
    if wants_help and (family or not name):
        print(usages or help.overview())
        return 0
    typed = " ".join(name) if family else first
    message = f'unknown command "{typed}"{did_you_mean(typed, list(VERBS))}'
    if not name:
        message = "a command is required"
    elif family and typed == first:
        message = "a subcommand is required"
    if "--json" in rest:
        from team.cli import json_view
        from team.errors import UsageError

        verb = family[0] if family else None
        json_view.write(json_view.of_error(verb, UsageError(message)), sys.stdout)
    else:
        prefix = f"team {first}" if family else "team"
        hint = usages or "`team --help` lists the commands."
        print(printable(f"{prefix}: {message}\n{hint}"), file=sys.stderr)
    return family[0].unreadable_exit if family else EXIT_USAGE
