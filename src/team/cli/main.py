"""The `team` command: find the verb, and import no more than it needs."""

import gc
import os
import sys

from team import __version__
from team.cli import help
from team.commands.catalog import VERBS, verb_named_by
from team.text import did_you_mean, printable

EXIT_USAGE = 2
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # a stored path must read the same in every locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Imports make many objects and little garbage; collecting during them costs a tenth of a run.
    gc.set_threshold(100_000)
    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = EXIT_INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = EXIT_CLOSED_PIPE
    gc.freeze()  # nor need the exit collect
    sys.exit(code)


def dispatch(words: list[str]) -> int:
    if words[:1] in (["--version"], ["-V"]):
        if "--json" in words:
            schema = '{"name": "team.version", "version": 1}'
            print(f'{{"schema": {schema}, "format": 1, "version": "{__version__}"}}')
        else:
            print(f"team {__version__}")
        return 0
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    flags = words[: words.index("--")] if "--" in words else words
    wants_help = "--help" in flags or "-h" in flags
    verb = verb_named_by(words)
    if verb is None:
        return _no_such_verb(words, wants_help)
    if wants_help:
        print(help.of_verb(verb))
        return 0

    from team.cli.execute import execute

    return execute(verb, words[verb.name.count(" ") + 1 :], as_json="--json" in flags)


def _no_such_verb(words: list[str], wants_help: bool) -> int:
    first = words[0] if words else "--help"
    family = [verb for name, verb in VERBS.items() if name.startswith(first + " ")]
    usages = "\n".join(verb.usage for verb in family)
    if first in ("--help", "-h") or (family and wants_help):
        print(usages or help.overview())
        return 0
    typed = " ".join(word for word in words[: 2 if family else 1] if word != "--json")
    message = f'unknown command "{typed}"{did_you_mean(typed, list(VERBS))}'
    if family and typed == first:
        message = "a subcommand is required"
    if "--json" in words:
        from team.cli import json_view
        from team.errors import UsageError

        verb = family[0] if family else None
        json_view.write(json_view.of_error(verb, UsageError(message)))
    else:
        prefix = f"team {first}" if family else "team"
        hint = usages or "`team --help` lists the commands."
        print(printable(f"{prefix}: {message}\n{hint}"), file=sys.stderr)
    return family[0].unreadable_exit if family else EXIT_USAGE
