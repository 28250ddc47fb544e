import pytest

from tests.support.tasks import Board


@pytest.fixture
def repo(box, monkeypatch):
    return Board(box, monkeypatch)
