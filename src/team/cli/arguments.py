"""A verb's words as the keywords of its function."""

from functools import partial
from typing import Any

from team.catalog.verb import Option, Verb
from team.errors import UsageError


def parse(verb: Verb, words: list[str]) -> dict[str, Any]:
    """Parse a verb's words. Flags may stand anywhere before `--`, and are never abbreviated."""
    end = words.index("--") if "--" in words else len(words)
    flags = {option.name: option for option in verb.options if not option.positional}
    given, rest = _flags(flags, words[:end])
    given |= _positionals(verb, rest + words[end + 1 :])
    return {option.dest: _value(option, given[option.dest]) for option in verb.options}


def _flags(flags: dict[str, Option], words: list[str]) -> tuple[dict[str, Any], list[str]]:
    """Each flag's value, and the words that are left."""
    if not any(word.startswith("-") for word in words):
        return {flag.dest: flag.default for flag in flags.values()}, words

    import argparse

    # A fixed width keeps argparse from importing shutil for a help text that we never print.
    formatter = partial(argparse.HelpFormatter, width=100)
    parser = argparse.ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False, formatter_class=formatter
    )
    for flag in flags.values():
        if flag.value and f"{flag.name}=--" in words:  # argparse would drop the `--`
            raise UsageError(f"{flag.name} needs a value")
        parser.add_argument(flag.name, dest=flag.dest, action=_action(flag))
    try:
        namespace, rest = parser.parse_known_args(_joined(flags, words))
    except argparse.ArgumentError as error:
        name = str(error.argument_name)
        raise UsageError(f"{name} {'needs a' if flags[name].value else 'takes no'} value") from None
    for word in rest:
        if word.startswith("-") and word != "-" and " " not in word:
            raise UsageError(f"unknown option {word.partition('=')[0]}")
    return vars(namespace), rest


def _joined(flags: dict[str, Option], words: list[str]) -> list[str]:
    """`--title -zsh` as `--title=-zsh`, which argparse can't take for two flags."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in flags and flags[joined[-1]].any_text:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _action(flag: Option) -> str:
    if flag.many:
        return "append"
    return "store" if flag.value else "store_true"


def _positionals(verb: Verb, words: list[str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for option in verb.options:
        if option.positional and option.many:
            given[option.dest], words = words, []
        elif option.positional:
            given[option.dest], words = next(iter(words), None), words[1:]
    if words:
        texts = (option for option in verb.options if option.positional and option.any_text)
        hint = "".join(f"; put the whole {option.spelling} in quotes" for option in texts)
        raise UsageError(f'unexpected "{words[0]}"{hint}')
    return given


def _value(option: Option, given: Any) -> Any:
    if option.required and given in (None, []):
        what = option.spelling.rstrip(".")
        raise UsageError(f"a {what} is required" if option.positional else f"{what} is required")
    if option.many:
        return [_convert(option, word) for word in given or []]
    return _convert(option, given) if isinstance(given, str) else given


def _convert(option: Option, word: str) -> Any:
    if not word and not (option.positional or option.any_text):
        raise UsageError(f"{option.name} needs a value")
    if option.choices and word not in option.choices:
        raise UsageError(f'{option.name} is one of {", ".join(option.choices)}, not "{word}"')
    try:
        return option.kind(word)
    except ValueError:
        raise UsageError(f'{option.name} needs a number, not "{word}"') from None
