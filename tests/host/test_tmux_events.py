import os

import pytest

from team.host.multiplexer import Launch
from team.host.mux.tmux import Tmux
from tests.support.sandbox import wait_for
from tests.support.teams import place


@pytest.fixture
def tmux():
    mux = Tmux(place(), "beacon")
    yield mux
    mux.stop()


def test_events_follow_a_server_from_before_its_start_to_after_its_end(tmux):
    events = tmux.events()
    assert events.changed(0) == set()
    tmux.start(dict(os.environ))
    still, busy = tmux.open([Launch(tag, tag, "/", "cat", (), {}) for tag in ("still", "busy")])
    wait_for(lambda: events.changed(1) is None)
    wait_for(lambda: events.changed(2) == set())
    assert tmux.client.batch(["list-clients"]).output == ""

    tmux.press([(busy, "x")])
    assert events.changed(30) == {busy.id}
    tmux.close([still])
    wait_for(lambda: events.changed(1) is None)
    tmux.stop()
    wait_for(lambda: events.changed(1) is None)
    events.close()
