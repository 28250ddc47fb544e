"""Verbs that prepare a team."""

from team.catalog import rights
from team.catalog.verb import FILE, SESSION, Option, Verb

VERBS = [
    Verb(
        "init",
        "write a team that works as it is, for your CLIs and this project's tests",
        Option("--cli", "the seats' CLI, instead of the likeliest that is installed", value="cli"),
        Option("--restore", "write the copy that you last approved on this machine instead"),
        right=rights.INIT,
        examples=["team init", "team init --restore"],
    ),
    Verb(
        "approve",
        "read the team file and sign it; nothing runs until you do",
        Option("--show", "print what would be approved, and write nothing", opens_to=rights.ANYONE),
        Option("--full", "show the whole file, and each seat's whole command"),
        Option("--confirm", "accepted for older scripts; the question is always asked"),
        FILE,
        right=rights.APPROVE,
        explains_refusal=True,
        examples=["team approve", "team approve --show --full"],
    ),
    Verb(
        "next",
        "say where things stand, and the one next step; bare `team` runs this in a project",
        right=rights.ANYONE,
        hidden=True,
    ),
    Verb(
        "doctor",
        "say what this machine lacks before the team can run",
        SESSION,
        FILE,
        Option("--login", "check only that each seat's CLI is logged in"),
        right=rights.ANYONE,
        examples=["team doctor", "team doctor --login"],
    ),
    Verb(
        "schema",
        "print the team file's JSON Schema, for editors",
        right=rights.ANYONE,
        examples=["team schema > team.schema.json"],
    ),
]
