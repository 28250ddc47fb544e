from types import SimpleNamespace

import pytest

from team import scheduler
from team.agents import profiles
from team.lifecycle.admission import Admission
from tests.support.fake_host import FakeMachine


@pytest.mark.parametrize(
    ("cli", "order"),
    [
        ("gemini", ["ada starts", "ada is up", "bob starts", "bob is up"]),
        ("codex", ["ada starts", "bob starts", "ada is up", "bob is up"]),
    ],
)
def test_a_cli_that_starts_alone_waits_for_more_than_the_login(monkeypatch, cli, order):
    monkeypatch.setattr(Admission, "_check_machine", lambda self, host, names: [None] * len(names))
    seats = [
        SimpleNamespace(name=name, cli=cli, account="one", host=None) for name in ("ada", "bob")
    ]
    starts = [SimpleNamespace(seat=seat) for seat in seats]
    project = SimpleNamespace(profile=profiles.load, hosts={None: FakeMachine()})
    admission, events = Admission(project, starts), []

    async def launch(start):
        await admission.enter(start)
        events.append(f"{start.seat.name} starts")
        admission.signed_in(start.seat.name)
        for _ in range(10):
            await scheduler.sleep(0.01)
        events.append(f"{start.seat.name} is up")
        admission.leave(start.seat.name)

    scheduler.run(map(launch, starts))
    assert events == order
