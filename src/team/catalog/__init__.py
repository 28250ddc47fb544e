"""Every verb, by topic. Declarations only: a verb's code is imported when it is called."""

from team.catalog import audit, git, lifecycle, messages, setup, tasks, tools, unattended
from team.catalog.verb import FILE, SESSION

TOPICS = {
    "Set up": setup.VERBS,
    "Run": lifecycle.VERBS,
    "Talk": messages.VERBS,
    "Leave running": unattended.VERBS,
    "Work through tasks": tasks.VERBS,
    "Ship": git.VERBS,
    "Prove": audit.VERBS,
    "Tools": tools.VERBS,
}
VERBS = {verb.name: verb for verbs in TOPICS.values() for verb in verbs}


def name_and_rest(words: list[str]) -> tuple[list[str], list[str]]:
    """Split a command line into the verb's name and its other words.

    Flags may also stand before a verb's name, or between its two words.
    """
    name: list[str] = []
    rest: list[str] = []
    for word in words:
        is_value = rest[-1:] in ([FILE.name], [SESSION.name])
        is_named = len(name) == 2 or " ".join(name) in VERBS
        (rest if is_named or is_value or word.startswith("-") else name).append(word)
    return name, rest
