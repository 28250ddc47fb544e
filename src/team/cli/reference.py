"""docs/commands.md, made from the catalog: `python -m team.cli.reference > docs/commands.md`."""

from collections.abc import Iterator

from team.catalog import TOPICS
from team.catalog.verb import JSON, Verb

_INTRODUCTION = """\
<!-- Made by `python -m team.cli.reference > docs/commands.md`. Edit src/team/catalog/. -->

# Commands

Every command takes `--help`, and `--json` for one JSON document in place of its text. A document
starts with `schema: {name: "team.<command>", version: 1}`, and a failure is a `team.error`. Flags
may stand anywhere before `--`, and are never abbreviated.

| Exit code | Meaning |
|---|---|
| 0 | done |
| 1 | refused, done in part, or something was found |
| 2 | a wrong invocation, or something that can't be read |
| 3 | a fault in `team` itself |
| 130, 141 | interrupted; the output's pipe was closed |
"""
_COMPLETION = """\
## Shell completion

Save the script once, and again after an upgrade.

```sh
team completion bash > ~/.local/share/bash-completion/completions/team
team completion zsh > ~/.zfunc/_team    # a folder that is on $fpath before compinit runs
team completion fish > ~/.config/fish/completions/team.fish
```

It completes commands, flags and the seats of the project that you are in. A Tab starts no Python:
seat names come from a plain scan of the team file, and temporary seats from the state.
"""


def page() -> str:
    topics = {topic: [v for v in verbs if not v.hidden] for topic, verbs in TOPICS.items()}
    lines = [_INTRODUCTION, "| Topic | Commands |", "|---|---|"]
    lines += (f"| {topic} | {', '.join(map(_link, verbs))} |" for topic, verbs in topics.items())
    for topic, verbs in topics.items():
        lines += ["", f"## {topic}", *(line for verb in verbs for line in _section(verb))]
    return "\n".join([*lines, "", _COMPLETION])


def _link(verb: Verb) -> str:
    return f"[`{verb.name}`](#team-{verb.name.replace(' ', '-')})"


def _section(verb: Verb) -> Iterator[str]:
    summary = _prose(verb.summary[0].upper() + verb.summary[1:])
    yield from ("", f"### team {verb.name}", "", f"{summary}.")
    yield from ("", "```text", verb.usage.removeprefix("Usage: "), "```")
    if options := [option for option in verb.options if option.name != JSON.name]:
        yield from ("", "| Argument | Meaning |", "|---|---|")
        for option in options:
            cells = (f"`{option.spelling}`", _prose(option.help))
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    if verb.examples:
        yield from ("", "```sh", *verb.examples, "```")


def _prose(words: str) -> str:
    """Markdown would take `<path>` for a tag, except in a code span."""
    pieces = words.split("`")
    pieces[::2] = (piece.replace("<", "&lt;") for piece in pieces[::2])
    return "`".join(pieces)


if __name__ == "__main__":
    print(page(), end="")
