"""Verbs that leave or check evidence."""

from team.catalog import rights
from team.catalog.verb import FILE, Option, Verb

VERBS: list[Verb] = [
    Verb(
        "delegate",
        "run a seat's CLI once, without a pane, and print its answer",
        Option("--like", "the approved seat to copy", value="seat", required=True, seat=True),
        Option("words", "the prompt", many=True),
        Option("--file", "take the prompt from this file; - is standard input", value="path"),
        Option("--worktree", "run in this task's worktree", value="task"),
        Option(
            "--timeout",
            "when to end the run: 1 to 86400, 900 unless given",
            value="seconds",
            kind=float,
        ),
        right=rights.DELEGATE,
        examples=(
            'team delegate --like reviewer "Is the lock in cache.py needed?"',
            "team delegate --like alice --worktree fix-login --file brief.md --timeout 3600",
        ),
        tool=True,
        far=False,  # it runs a CLI among the owner's files
    ),
    Verb(
        "audit",
        "check that no seat, process, worktree or delegation leaked, and name each repair",
        Option(
            "--max-records",
            "the cap on each source but the ledger, which has none (default 1,000,000)",
            value="count",
            kind=int,
        ),
        FILE,
        right=rights.ANYONE,
        examples=("team audit", "team audit --json"),
        tool=True,
        falls_back=True,
    ),
    Verb(
        "settle",
        "accept a finding, end its stray processes, give up a lost host, or mend a broken ledger",
        Option("finding", "the start of its id, its subject, or a host's name", required=True),
        Option("--kill", "end the processes that the finding names"),
        Option("--why", "the reason, which the ledger keeps", value="text", required=True),
        FILE,
        right=rights.SETTLE,
        examples=(
            'team settle 3f9c2a81d04e --why "the laptop lost power during the run"',
            'team settle 7b20e4c95a1f --kill --why "a dev server that nobody uses"',
            'team settle big --why "its disk has failed"',
        ),
        falls_back=True,
    ),
]
