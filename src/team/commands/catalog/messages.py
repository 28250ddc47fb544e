"""Verbs that carry messages."""

from team.commands.catalog.verb import FILE, SESSION, Option, Verb

VERBS = [
    Verb(
        "send",
        "give seats a message, now if they are free, else as soon as they are",
        Option(
            "seat",
            "who gets it; a seat that is no lead writes only to a lead",
            many=True,
            seat=True,
        ),
        Option("words", "the message"),
        Option("--file", "take the message from this file; - is standard input", value="path"),
        Option("--all", "to every running seat that you may write to"),
        Option("--role", "to every running seat with this role", value="role"),
        Option("--wait", "wait for the end of the seat's turn, and give its answer"),
        Option(
            "--timeout",
            "how long to wait for the answer: 1 to 86400, 120 unless given",
            value="seconds",
            kind=int,
        ),
        Option("--list", "list the seats and whether each is free, and send nothing"),
        SESSION,
        Option("--team-file", FILE.help, value="path"),
        examples=[
            'team send alice "Run the tests"',
            "team send alice bob --file brief.md",
            'team send --role reviewer --wait "Is the branch ready?"',
        ],
        tool=True,
        falls_back=True,
    ),
    Verb(
        "inbox",
        "list the mail that is queued, held, uncertain or lately delivered",
        Option("seat", "only the mail to this seat", seat=True),
        Option("--show", "print this message in full", value="id"),
        Option(
            "--release",
            "queue a held or uncertain message again; a seat's name means all its held mail",
            value="id",
            many=True,
        ),
        Option(
            "--drop",
            "never deliver this message; a seat's name means all its held mail",
            value="id",
            many=True,
        ),
        SESSION,
        FILE,
        examples=["team inbox", "team inbox --release alice", "team inbox --drop 3fa9c1d20b"],
        tool=True,
        falls_back=True,
    ),
    Verb(
        "wait",
        "block until seats are free and have taken their queued mail",
        Option("seat", "the seats to wait for", many=True, required=True, seat=True),
        Option(
            "--timeout",
            "give up after this long: 0 to 86400, a day unless given",
            value="seconds",
            kind=float,
        ),
        SESSION,
        FILE,
        examples=["team wait alice bob", "team wait alice --timeout 600"],
        tool=True,
        falls_back=True,
    ),
    Verb(
        "mcp",
        "serve a seat's commands as MCP tools; its CLI runs this",
        Option("--root", "the project, for a CLI that passes on no variables", value="path"),
        Option("--team-file", "the team file, likewise", value="path", dest="named_file"),
        Option("--team-session", "the session, likewise", value="name"),
        examples=["team mcp --root ~/Code/beacon"],
    ),
]
