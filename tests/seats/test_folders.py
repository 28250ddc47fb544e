"""A launch's scratch folder."""

from uuid import uuid4

from team.store.paths import scratch_folder

SOCKET_PATH_BYTES = 103  # macOS; Linux allows 107


def test_a_seats_own_tmux_socket_fits_below_a_long_home(monkeypatch):
    monkeypatch.setenv("HOME", "/" + "h" * 47)
    socket = scratch_folder(str(uuid4())) / "tmux-1234567890" / "default"
    assert len(str(socket)) <= SOCKET_PATH_BYTES
