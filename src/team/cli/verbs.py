"""Find the verb that a command line names, and import no more than it needs."""

import sys

from team import __version__
from team.catalog import VERBS, name_and_rest
from team.cli import help
from team.text import did_you_mean, printable

EXIT_USAGE = 2
# Words that people try, whose nearest spelling would be the wrong verb, such as `top` for `stop`.
_MEANT = {"start": "up", "stop": "down", "tasks": "task list", "merge": "land", "run": "do"}


def run(words: list[str]) -> int:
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
        return run(["--help", *words[1:]])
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
    meant = f"task {typed}" if f"task {typed}" in VERBS else _MEANT.get(typed, typed)
    message = f'unknown command "{typed}"{did_you_mean(meant, list(VERBS))}'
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
