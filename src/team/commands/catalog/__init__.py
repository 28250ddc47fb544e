"""Every verb, by topic. Declarations only: a verb's code is imported when it is called."""

from team.commands.catalog import audit, git, lifecycle, messages, setup, tools, unattended
from team.commands.catalog.verb import Verb

TOPICS = {
    "Set up": setup.VERBS,
    "Run": lifecycle.VERBS,
    "Talk": messages.VERBS,
    "Leave running": unattended.VERBS,
    "Ship": git.VERBS,
    "Prove": audit.VERBS,
    "Tools": tools.VERBS,
}
VERBS = {verb.name: verb for verbs in TOPICS.values() for verb in verbs}


def verb_named_by(words: list[str]) -> Verb | None:
    """The verb that a command line starts with. Its name has one word or two."""
    return VERBS.get(" ".join(words[:2])) or VERBS.get(" ".join(words[:1]))
