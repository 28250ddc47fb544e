"""Verbs for a team that runs while nobody looks."""

from team.catalog import rights
from team.catalog.verb import FILE, SESSION, SINCE, Option, Verb

VERBS = [
    Verb(
        "watch",
        "report what needs someone, and deliver queued mail; `up` starts it",
        SESSION,
        Option("--file", FILE.help, value="path", dest=FILE.dest, right=rights.STEER_WATCH),
        Option(
            "--no-nudge",
            "never type into the operator's seat that reports are waiting",
            right=rights.STEER_WATCH,
        ),
        Option(
            "--no-notify", "show only the owner's reports on the desktop", right=rights.STEER_WATCH
        ),
        right=rights.ANYONE,
        examples=["team watch", "team watch --no-nudge"],
        front_end=True,
        falls_back=True,
    ),
    Verb(
        "recap",
        "show what waits for you, and what landed, failed and was spent in the last day",
        SINCE,
        SESSION,
        FILE,
        right=rights.ANYONE,
        examples=["team recap", "team recap --since 22:00", "team recap --since 7d --json"],
        falls_back=True,
    ),
    Verb(
        "usage",
        "show the tokens and money that were used, and what each account has left",
        SINCE,
        Option(
            "--by",
            "what to add up by; seat unless given",
            value="what",
            choices=("seat", "task", "day", "model"),
        ),
        SESSION,
        FILE,
        right=rights.ANYONE,
        examples=["team usage", "team usage --since today --by task", "team usage --json"],
        tool=True,
    ),
]
