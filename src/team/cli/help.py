"""Help, made from the catalog."""

from team.catalog import TOPICS
from team.catalog.verb import Verb
from team.text import columns


def overview() -> str:
    topics = {
        topic: [(verb.name, verb.summary) for verb in verbs if not verb.hidden]
        for topic, verbs in TOPICS.items()
    }
    aligned = iter(columns([row for rows in topics.values() for row in rows], indent="  "))
    lines = ["Usage: team <command> [options]", "", "Run a declared team of coding agents."]
    for topic, rows in topics.items():
        lines += ["", f"{topic}:", *(next(aligned) for _ in rows)]
    lines += ["", 'Start with `team demo`, or with `team do "<what>"` in a project.']
    lines += ["`team <command> --help` shows a command's options; `team --version` the version."]
    return "\n".join(lines)


def of_verb(verb: Verb) -> str:
    options = [(option.spelling, option.help) for option in verb.options]
    lines = [verb.usage, "", f"{verb.summary[0].upper()}{verb.summary[1:]}.", ""]
    lines += columns([*options, ("--help, -h", "show this help")], indent="  ")
    if verb.examples:
        lines += ["", "Examples:", *(f"  {example}" for example in verb.examples)]
    return "\n".join(lines)
