import itertools
import sqlite3
from contextlib import closing, suppress

import pytest

from team.errors import Unreadable
from team.evidence.chain import Chain
from team.lifecycle import conversations
from team.lifecycle.conversations import Conversation
from team.mail.mailbag import Mailbag
from team.store import database, ledger, migrations
from team.store.facts import LaunchFact
from team.store.migrations import MIGRATIONS
from team.store.paths import Place

INTENT = LaunchFact("intent", "one", "s", "ann", "practice", "tmux")
TALK = Conversation("one", "s", "ann", "codex", "one", "id", "/", "rules")
FEATURES = ("ledger", "conversations", "mail")  # each once made its own tables


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path, tmp_path / "team.yaml")


def run(place, *statements):
    database.path_of(place).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(database.path_of(place), isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements]


def shape(place):
    return run(place, "PRAGMA user_version", "SELECT name, sql FROM sqlite_master ORDER BY name")


def use_every_feature(place):
    with ledger.recording(place, [INTENT]):
        conversations.advance(place, [TALK], ["one"], [])
        Mailbag(place, "s").add(None, {"ann": "one"}, "hello")


def counts(place):
    kept = ledger.open_launches(place), conversations.latest(place, "s"), Mailbag(place, "s").open()
    return [len(each) for each in kept]


def earlier_databases():
    for size in range(len(FEATURES) + 1):
        for used in itertools.combinations(FEATURES, size):
            made = [each for each in MIGRATIONS[0] if any(name in each for name in used)]
            yield pytest.param(made, id="-".join(("0", *used)))
    for version in range(1, len(MIGRATIONS)):
        made = [*itertools.chain(*MIGRATIONS[:version]), f"PRAGMA user_version = {version}"]
        yield pytest.param(made, id=str(version))


@pytest.mark.parametrize("statements", list(earlier_databases()))
def test_an_earlier_database_is_read_untouched_and_migrated_by_a_write(place, statements):
    run(place, *statements)
    before = database.path_of(place).read_bytes()
    assert counts(place) == [0, 0, 0]
    assert database.path_of(place).read_bytes() == before

    new = Place(place.root / "new", place.file)
    use_every_feature(place)
    use_every_feature(new)
    assert counts(place) == [1, 1, 1]
    assert shape(place) == shape(new)
    assert shape(place)[0] == [(len(MIGRATIONS),)]


def test_an_unversioned_database_is_read_on_a_read_only_disk(place, monkeypatch):
    mail = "INSERT INTO mail (id, session, seat, sent_at, body) VALUES ('a', 's', 'ann', 0, 'hi')"
    run(place, *(each for each in MIGRATIONS[0] if "mail" in each), mail)
    connect = sqlite3.connect

    def read_only(path, **options):  # permissions would not stop root
        return connect(f"file:{path}?mode=ro" if path != ":memory:" else path, uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert counts(place) == [0, 0, 1]
    with pytest.raises(Unreadable, match="readonly"):
        use_every_feature(place)


def test_a_migration_that_fails_changes_nothing(place, monkeypatch):
    use_every_feature(place)
    before = shape(place)
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, ("DROP TABLE mail", "nonsense")))
    with pytest.raises(Unreadable):
        use_every_feature(place)
    assert shape(place) == before


def test_a_new_column_breaks_no_feature(place, monkeypatch):
    tables = ("ledger_segments", "ledger_matters", "conversations", "latest_conversations", "mail")
    step = tuple(f"ALTER TABLE {table} ADD COLUMN later TEXT" for table in tables)
    for module in (database, migrations):
        monkeypatch.setattr(module, "MIGRATIONS", (*MIGRATIONS, step))
    use_every_feature(place)
    assert counts(place) == [1, 1, 1]


@pytest.mark.parametrize(
    "use", [counts, use_every_feature, lambda place: Chain(place.data_store()).anchors()]
)
def test_a_newer_database_is_refused(place, use):
    run(place, f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    with pytest.raises(Unreadable, match="written by a newer team"):
        use(place)


def test_one_transaction_spans_features(place):
    with suppress(KeyError), ledger.recording(place, [INTENT]):
        conversations.advance(place, [TALK], ["one"], [])
        Mailbag(place, "s").add(None, {"ann": "one"}, "hello")
        assert counts(place) == [0, 1, 1]
        raise KeyError
    assert counts(place) == [0, 0, 0]
    chain = Chain(place.data_store())
    assert list(chain.read(chain.anchors())) == []


def test_an_inner_transaction_that_fails_is_undone_alone(place):
    with database.transaction(place):
        Mailbag(place, "s").add(None, {"ann": "one"}, "hello")
        with suppress(KeyError), database.transaction(place):
            conversations.advance(place, [TALK], ["one"], [])
            raise KeyError
    assert counts(place) == [0, 0, 1]


def test_what_could_not_be_kept_safe_does_not_join(place):
    with database.transaction(place, write=False), pytest.raises(RuntimeError, match="only reads"):
        conversations.advance(place, [], ["one"], [])
    with database.transaction(place), pytest.raises(RuntimeError, match="ledger"):
        ledger.append(place, [INTENT])


def test_only_a_damaged_database_is_to_be_moved_aside(place):
    use_every_feature(place)
    with pytest.raises(Unreadable, match="UNIQUE") as sound:
        conversations.advance(place, [TALK], [], [])
    database.path_of(place).write_text("no database" * 100)
    with pytest.raises(Unreadable) as damaged:
        counts(place)
    assert "aside" not in sound.value.with_repair and "aside" in damaged.value.with_repair
