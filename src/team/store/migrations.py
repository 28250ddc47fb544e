"""The database's tables, as the steps that lead to them. Its version counts the steps taken.

To change a table, add a step at the end and never edit an earlier one: users' files have taken it.
"""

import sqlite3
from pathlib import Path

from team.errors import Unreadable

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    # 1. Before there were versions, each table was made on first use, so any may be there already.
    (
        """CREATE TABLE IF NOT EXISTS ledger_segments (
            number INTEGER PRIMARY KEY, size INTEGER NOT NULL, head TEXT NOT NULL)""",
        """CREATE TABLE IF NOT EXISTS ledger_matters (
            topic TEXT, name TEXT, facts TEXT NOT NULL, PRIMARY KEY (topic, name))""",
        """CREATE TABLE IF NOT EXISTS conversations (
            launch TEXT PRIMARY KEY, session TEXT NOT NULL, seat TEXT NOT NULL, cli TEXT NOT NULL,
            thread TEXT NOT NULL, id TEXT, folder TEXT NOT NULL, rules TEXT NOT NULL,
            state TEXT NOT NULL)""",
        """CREATE TABLE IF NOT EXISTS latest_conversations (
            session TEXT NOT NULL, seat TEXT NOT NULL, launch TEXT NOT NULL,
            PRIMARY KEY (session, seat))""",
        """CREATE TABLE IF NOT EXISTS mail (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL, session TEXT NOT NULL, seat TEXT NOT NULL,
            sender TEXT, thread TEXT, sent_at REAL NOT NULL, state TEXT NOT NULL DEFAULT 'queued',
            tries INTEGER NOT NULL DEFAULT 0, typed_at REAL, left_at REAL, body TEXT NOT NULL)""",
        "CREATE INDEX IF NOT EXISTS mail_id ON mail (id)",
        """CREATE INDEX IF NOT EXISTS mail_waiting ON mail (session, seat, number)
            WHERE state IN ('queued', 'typing')""",
        """CREATE INDEX IF NOT EXISTS mail_open ON mail (session, number)
            WHERE state IN ('queued', 'typing', 'uncertain', 'held')""",
    ),
    # 2. The brake: which mail it has held, and a quick way to the last hour's.
    (
        "CREATE TABLE braked_mail (number INTEGER PRIMARY KEY REFERENCES mail)",
        "CREATE INDEX mail_recent ON mail (sent_at)",
    ),
    # 3. What each launch that has ended has spent, in US dollars.
    ("ALTER TABLE conversations ADD COLUMN cost REAL",),
    # 4. The task board. `tasks.model.Task` says what each column means.
    (
        """CREATE TABLE tasks (
            number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE,
            state TEXT NOT NULL, title TEXT NOT NULL, cause TEXT, after TEXT NOT NULL,
            for_seat TEXT, for_role TEXT, seat TEXT, reviewer TEXT, authors TEXT NOT NULL,
            branch TEXT, base TEXT, head TEXT, started_from TEXT, accepted_by TEXT,
            needs_base INTEGER NOT NULL, reworks INTEGER NOT NULL, landed_as TEXT,
            pull_request TEXT, is_tidy INTEGER NOT NULL, revision INTEGER NOT NULL,
            changed_at TEXT NOT NULL, feedback TEXT, brief TEXT NOT NULL)""",
        "CREATE INDEX tasks_by_state ON tasks (state, is_tidy)",
    ),
    # 5. Dispatch: each task's conversations, what its seat was last told, and news for the lead.
    (
        "ALTER TABLE conversations ADD COLUMN task TEXT",
        """CREATE TABLE task_conversations (
            task TEXT NOT NULL, seat TEXT NOT NULL, launch TEXT NOT NULL,
            PRIMARY KEY (task, seat))""",
        """CREATE TABLE briefings (
            seat TEXT PRIMARY KEY, task TEXT NOT NULL, launch TEXT, message TEXT NOT NULL,
            is_reminder INTEGER NOT NULL)""",
        "CREATE TABLE task_news (task TEXT PRIMARY KEY)",
    ),
    # 6. Reviews that no seat may do.
    ("ALTER TABLE tasks ADD COLUMN is_for_owner INTEGER NOT NULL DEFAULT 0",),
    # 7. Usage: each request once, its sums by day, and how far each launch has been read.
    (
        """CREATE TABLE usage_requests (
            id TEXT PRIMARY KEY, at REAL NOT NULL, day TEXT NOT NULL, session TEXT NOT NULL,
            seat TEXT NOT NULL, task TEXT NOT NULL, model TEXT NOT NULL, input INTEGER NOT NULL,
            output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
            cost REAL) WITHOUT ROWID""",
        "CREATE INDEX usage_requests_by_time ON usage_requests (at)",
        """CREATE TABLE usage_days (
            day TEXT NOT NULL, session TEXT NOT NULL, seat TEXT NOT NULL, task TEXT NOT NULL,
            model TEXT NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
            cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, cost REAL,
            PRIMARY KEY (day, session, seat, task, model)) WITHOUT ROWID""",
        "CREATE INDEX usage_days_by_task ON usage_days (task)",
        """CREATE TABLE meters (
            launch TEXT PRIMARY KEY, host TEXT, session TEXT NOT NULL, seat TEXT NOT NULL,
            task TEXT, bookmark TEXT NOT NULL DEFAULT '', halted_at REAL)""",
        """INSERT INTO usage_days SELECT '', session, seat, coalesce(task, ''), '', 0, 0, 0, 0,
            sum(cost) FROM conversations WHERE cost > 0 GROUP BY session, seat, task""",
        """INSERT INTO meters (launch, session, seat, task)
            SELECT launch, session, seat, task FROM conversations WHERE state = 'live' AND launch IN
            (SELECT launch FROM latest_conversations UNION SELECT launch FROM task_conversations)
        """,
    ),
    # 8. Mail to the owner, with the number of its answer; and how each seat's last turns ended.
    (
        "ALTER TABLE mail ADD COLUMN answer INTEGER",
        "CREATE INDEX mail_unanswered ON mail (session, number) WHERE state = 'unanswered'",
        """CREATE TABLE last_turns (
            session TEXT NOT NULL, seat TEXT NOT NULL, outcome TEXT NOT NULL, launch TEXT NOT NULL,
            text TEXT NOT NULL, at REAL NOT NULL, PRIMARY KEY (session, seat, outcome))""",
    ),
    # 9. For the watch: whether any task has changed, and the next tasks without a walk through all.
    (
        "CREATE TABLE board (version INTEGER NOT NULL)",
        "INSERT INTO board VALUES (0)",
        """CREATE TRIGGER task_added AFTER INSERT ON tasks
            BEGIN UPDATE board SET version = random(); END""",
        """CREATE TRIGGER task_changed AFTER UPDATE ON tasks
            BEGIN UPDATE board SET version = random(); END""",
        "CREATE INDEX tasks_in_line ON tasks (state, branch, seat, for_seat, for_role)",
    ),
    # 10. Why each task was last blocked, and last sent back, which it forgets as it moves on.
    (
        """CREATE TABLE setbacks (
            task TEXT NOT NULL, kind TEXT NOT NULL, cause TEXT, PRIMARY KEY (task, kind))""",
        """INSERT INTO setbacks SELECT name, 'blocked', cause FROM tasks WHERE state = 'blocked'
            UNION ALL SELECT name, 'sent-back', cause FROM tasks
            WHERE state IN ('ready', 'working') AND reworks""",
    ),
)


def version_of(connection: sqlite3.Connection, path: Path) -> int:
    """The database's version.

    A version that we don't know is refused: its rows may mean something else.
    """
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        message = (
            f"{path} was written by a newer team: "
            f"its version is {version}, and this team reads up to {len(MIGRATIONS)}"
        )
        raise Unreadable("database", message, "upgrade team, then run this again")
    return version
