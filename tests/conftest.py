import time
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.sandbox import Sandbox

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# It also draws the constants of whichever modules of ours the earlier tests happened to import,
# so each run would try other examples. No setting turns that off.
providers.is_local_module_file = lambda _: False


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the real home, or the team that its runner may be a seat of."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for name in (
        "TMUX",
        "XDG_CONFIG_HOME",
        "XDG_STATE_HOME",
        "TEAM_FILE",
        "TEAM_ROOT",
        "TEAM_SESSION",
    ):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def box():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


@pytest.fixture
def fake(monkeypatch):
    """A sandbox on fake hosts and a fake clock."""
    from tests.support.fake_box import FakeBox

    sandbox = FakeBox(monkeypatch)
    yield sandbox
    sandbox.close()
    monkeypatch.undo()
    time.tzset()


@pytest.fixture(scope="module")
def cluster():
    """A real Kubernetes. Only slow tests may ask for it."""
    from tests.support.cluster import Cluster

    with closing(Cluster()) as started:
        yield started


@pytest.fixture
def make_lab():
    """Makes the SSH lab of a sandbox, with no host in it yet."""
    from tests.support import ssh_lab

    if obstacle := ssh_lab.obstacle():
        pytest.skip(obstacle)
    with ExitStack() as labs:
        yield lambda sandbox: labs.enter_context(closing(ssh_lab.SshLab(sandbox)))


@pytest.fixture
def lab(box, make_lab):
    return make_lab(box)
