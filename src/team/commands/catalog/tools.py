"""Verbs that need no running team."""

from team.commands.catalog.verb import Option, Verb

VERBS = [
    Verb(
        "screen",
        "say how a saved screen reads, and by which rule",
        Option("--cli", "the profile to read it with, such as codex", value="cli", required=True),
        Option("file", "the output of `tmux capture-pane -p -e`; - is stdin", required=True),
        Option("--title", "the pane's title", value="text"),
        Option("--cursor", "the cursor's column and row, from 0", value="x,y"),
        examples=(
            "team screen --cli claude-code stuck.ansi",
            "team screen --cli codex stuck.ansi --title 'Poller | beacon' --cursor 2,36 --json",
        ),
    ),
]
