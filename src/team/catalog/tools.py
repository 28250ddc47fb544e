"""The dashboard, the demo and other aids."""

from team.catalog import rights
from team.catalog.verb import FILE, SESSION, Option, Verb

VERBS = [
    Verb(
        "top",
        "open the dashboard, to answer seats, review tasks and see the team at work",
        SESSION,
        FILE,
        right=rights.ANYONE,
        examples=("team top", "team top --json | jq '.seats[] | select(.needs_owner)'"),
        front_end=True,
    ),
    Verb(
        "demo",
        "watch a practice team at work in a throwaway project; it needs no account",
        right=rights.ANYONE,
        examples=("team demo",),
        front_end=True,
    ),
    Verb(
        "screen",
        "say how a saved screen reads, and by which rule",
        Option("--cli", "the profile to read it with, such as codex", value="cli", required=True),
        Option("file", "the output of `tmux capture-pane -p -e`; - is stdin", required=True),
        Option("--title", "the pane's title", value="text", any_text=True),
        Option("--cursor", "the cursor's column and row, from 0", value="x,y"),
        right=rights.ANYONE,
        examples=(
            "team screen --cli claude-code stuck.ansi",
            "team screen --cli codex stuck.ansi --title 'Poller | beacon' --cursor 2,36 --json",
        ),
    ),
    Verb(
        "completion",
        "print a shell's completion script, which knows your seats' names",
        Option("shell", "bash, zsh or fish", choices=("bash", "zsh", "fish"), required=True),
        right=rights.ANYONE,
        examples=(
            "team completion bash > ~/.local/share/bash-completion/completions/team",
            "team completion zsh > ~/.zfunc/_team",
            "team completion fish > ~/.config/fish/completions/team.fish",
        ),
        front_end=True,
    ),
]
