import pytest

from tests.support.saga import Fleet


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)
