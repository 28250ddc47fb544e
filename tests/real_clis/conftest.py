import pytest

from tests.support.real_clis import CLIS, Rig


@pytest.fixture(params=CLIS)
def cli(request):
    return request.param


@pytest.fixture
def make_rig():
    made = []

    def make(*clis, **how):
        made.append(Rig(*clis, **how))
        return made[-1]

    yield make
    for rig in made:
        rig.close()


@pytest.fixture
def rig(make_rig, cli):
    return make_rig(cli)
