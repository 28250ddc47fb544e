import pytest

from tests.support.kubectl_stand_in import StandInCluster


@pytest.fixture
def pool(box):
    """The stand-in for the cluster that `HOST` names."""
    cluster = StandInCluster.of(box)
    yield cluster
    cluster.hand_over(box)
