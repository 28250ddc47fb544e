"""Verbs for a team that runs while nobody looks."""

from team.commands.catalog.verb import FILE, SESSION, Option, Verb

VERBS = [
    Verb(
        "watch",
        "Report dialogs, dead or idle seats and low budgets, and deliver mail; `up` starts it",
        SESSION,
        FILE,
        Option("--no-nudge", "never type into the operator's seat that reports are waiting"),
        Option("--no-notify", "show only the owner's reports on the desktop"),
        examples=["team watch", "team watch --no-nudge"],
        falls_back=True,
    ),
    Verb(
        "usage",
        "Show what each account has left, and each seat's context use and cost",
        SESSION,
        FILE,
        examples=["team usage", "team usage --json"],
        tool=True,
    ),
]
