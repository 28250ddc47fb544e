import pytest

from tests.support.repos import Repo


@pytest.fixture
def repo(box, monkeypatch):
    return Repo(box, monkeypatch)


@pytest.fixture
def lone_repo(box, monkeypatch):
    return Repo(box, monkeypatch, remote=False)
