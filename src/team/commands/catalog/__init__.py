"""Every verb, by topic. Declarations only: a verb's code is imported when it is called."""

from team.commands.catalog import audit, git, lifecycle, messages, setup, tools, unattended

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
