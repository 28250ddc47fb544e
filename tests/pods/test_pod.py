import pytest

from team.host.pods.manifest import NO_HOME
from team.host.pods.pod import read
from tests.support.kubectl_stand_in import RUNNING, restarted, waiting

METADATA = {"name": "n", "uid": "u", "annotations": {"team.seat": "ada", "team.settings": "s"}}
BACKING_OFF = {"waiting": {"reason": "CrashLoopBackOff"}}


def condition(kind, status, **account):
    return {"conditions": [{"type": kind, "status": status, **account}]}


@pytest.mark.parametrize(
    ("status", "state", "cause"),
    [
        ({}, "starting", "its pod is starting"),
        (waiting("ContainerCreating"), "starting", "its pod is starting"),
        (
            condition("PodScheduled", "False", message="0/3 nodes:\n3 Insufficient cpu"),
            "stuck",
            "its pod is pending: 0/3 nodes: 3 Insufficient cpu",
        ),
        (waiting("ErrImagePull", "denied"), "stuck", "its image can't be pulled: denied"),
        (
            {"initContainerStatuses": waiting("ImagePullBackOff")["containerStatuses"]},
            "stuck",
            "its image can't be pulled: ImagePullBackOff",
        ),
        (
            waiting("CreateContainerConfigError", 'secret "\x1b[2J" not found'),
            "stuck",
            'its container can\'t start: secret "\N{REPLACEMENT CHARACTER}[2J" not found',
        ),
        (
            restarted("StartError", 128, BACKING_OFF),
            "stuck",
            "its container can't start: StartError",
        ),
        (RUNNING, "running", "its pod runs, with no seat in it"),
        (
            restarted("OOMKilled", 137),
            "running",
            "its container ran out of memory and was restarted",
        ),
        (
            restarted("Error", 1, BACKING_OFF),
            "restarting",
            "its container ended with exit status 1 and is being restarted",
        ),
        (
            restarted("Error", 1, {"waiting": {"reason": "ErrImagePull", "message": "denied"}}),
            "restarting",
            "its container ended with exit status 1 and can't start again: denied",
        ),
        (
            RUNNING | {"phase": "Failed", "reason": "Evicted", "message": "low on memory"},
            "ended",
            "its pod was evicted: low on memory",
        ),
        ({"phase": "Failed", "reason": "OutOfcpu"}, "ended", "its pod has ended: OutOfcpu"),
    ],
)
def test_each_status_has_its_cause(status, state, cause):
    assert read({"metadata": METADATA, "status": status}, unused=["ada"])[-2:] == (state, cause)


@pytest.mark.parametrize(
    ("status", "state"),
    [
        (restarted("StartError", 128, BACKING_OFF), "restarting"),
        ({"containerStatuses": [{"name": "seat", "restartCount": 2}]}, "restarting"),
        (restarted("Error", NO_HOME, BACKING_OFF), "stuck"),
        (waiting("ErrImagePull"), "stuck"),
    ],
)
def test_a_pod_that_may_have_run_counts_as_holding_files(status, state):
    assert read({"metadata": METADATA, "status": status}).state == state


def test_a_deleted_pod_counts_as_running_until_its_node_says_otherwise():
    metadata = METADATA | {"deletionTimestamp": "now"}
    drained = RUNNING | condition("DisruptionTarget", "True", message="drained")
    causes = [read({"metadata": metadata, "status": it})[-2:] for it in (RUNNING, drained, {})]
    assert causes == [
        ("running", "its pod was deleted"),
        ("running", "its pod was evicted: drained"),
        ("ended", "its pod was deleted"),
    ]


def test_a_warning_counts_only_for_its_own_pod_and_only_until_that_runs():
    def cause(status, uid):
        return read({"metadata": METADATA, "status": status}, {uid: "no such volume"}).cause

    assert cause({}, "u") == "its pod is pending: no such volume"
    assert "volume" not in cause({}, "an earlier pod") + cause(RUNNING, "u")


@pytest.mark.parametrize("seat", ["../../ada", "ada\x1b[2J", ""])
def test_a_pod_can_name_no_path_as_its_seat(seat):
    annotations = METADATA["annotations"] | {"team.seat": seat}
    with pytest.raises(ValueError, match="no seat has such a name"):
        read({"metadata": METADATA | {"annotations": annotations}})
