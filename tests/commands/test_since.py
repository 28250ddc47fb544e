import time
from datetime import datetime

import pytest

from team import clock
from team.commands import since
from team.errors import UsageError


@pytest.fixture(autouse=True)
def morning_in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1")
        patch.setattr(clock, "now", lambda: epoch("2026-10-04T07:30"))
        time.tzset()
        yield
    time.tzset()


def epoch(local):
    return datetime.fromisoformat(f"{local}+01:00").timestamp()


@pytest.mark.parametrize(
    ("words", "local"),
    [
        ("1h30m", "2026-10-04T06:00"),
        ("1.5d", "2026-10-02T19:30"),
        ("1h 30min", "2026-10-04T06:00"),
        ("2 hours ago", "2026-10-04T05:30"),
        ("8H", "2026-10-03T23:30"),
        ("1\N{NO-BREAK SPACE}Week", "2026-09-27T07:30"),
        ("10pm", "2026-10-03T22:00"),
        ("6:15 AM", "2026-10-04T06:15"),
        ("22:00:30", "2026-10-03T22:00:30"),
        ("today", "2026-10-04T00:00"),
        ("Yesterday", "2026-10-03T00:00"),
        ("7:00", "2026-10-04T07:00"),
        ("22:00", "2026-10-03T22:00"),
        ("2026-10-01", "2026-10-01T00:00"),
        ("2026-10-01 09:00", "2026-10-01T09:00"),
        ("2026-10-01T09:00:00.000Z", "2026-10-01T10:00"),
        ("999999w", "1970-01-01T01:00"),
    ],
)
def test_the_forms(words, local):
    assert since.parse(words) == epoch(local)


@pytest.mark.parametrize(
    "words",
    [
        "1M",
        "1 month",
        "1,5h",
        "01/02/2026",
        "8",
        "-1h",
        "soon",
        "25:00",
        "2026-13-01",
        "2026-10-05",
        "\0",
    ],
)
def test_anything_else_is_a_usage_error(words):
    with pytest.raises(UsageError, match="--since"):
        since.parse(words)
