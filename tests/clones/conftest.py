from contextlib import closing

import pytest

from tests.support.far_tasks import FarBoard


@pytest.fixture
def repo(box, monkeypatch):
    with closing(FarBoard(box, monkeypatch)) as board:
        yield board
