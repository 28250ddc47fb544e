import re

import pytest

from team.host.address import Kubernetes
from team.host.pods.manifest import manifest

CLUSTER = Kubernetes("example/agents:1", "work", "agents")


def spec_of(**settings):
    return manifest(CLUSTER._replace(**settings), "pool", "ada")["spec"]


def test_a_pod_gets_nothing_from_the_cluster_but_the_secrets_that_are_named():
    spec = spec_of(secrets=("keys",), cpu="2")
    (container,) = spec["containers"]
    assert spec["automountServiceAccountToken"] is spec["enableServiceLinks"] is False
    assert container["envFrom"] == [{"secretRef": {"name": "keys"}}]
    assert container["resources"] == {"requests": {"cpu": "2"}, "limits": {"cpu": "2"}}


def test_the_owners_settings_are_merged_by_key_and_by_name():
    cache = {"name": "team", "mountPath": "/cache", "subPath": "cache"}
    seat = {"name": "seat", "volumeMounts": [cache], "securityContext": {"runAsUser": 7}}
    volumes = [{"name": "team", "emptyDir": {"sizeLimit": "9Gi"}}, {"name": "other"}]
    pod = {"containers": [{"name": "db"}, seat], "volumes": volumes, "tolerations": [{"key": "a"}]}

    spec = spec_of(pod=pod)

    ours, theirs = spec["containers"]
    assert (theirs, spec["volumes"], spec["tolerations"]) == (
        {"name": "db"},
        volumes,
        [{"key": "a"}],
    )
    assert [mount["mountPath"] for mount in ours["volumeMounts"]] == ["/team", "/cache"]
    assert ours["securityContext"].keys() == {
        "allowPrivilegeEscalation",
        "capabilities",
        "runAsUser",
    }


@pytest.mark.parametrize("pod", [{"containers": "x"}, {"containers": [1, {"name": []}]}])
def test_settings_that_make_no_sense_are_left_for_the_cluster_to_refuse(pod):
    assert spec_of(pod=pod)["containers"][-1] == pod["containers"][-1]


def test_every_seat_of_every_pool_has_a_valid_name_of_its_own():
    seats = ["ada", "Ada", "a.da", "a_da", "a-da", "ada_", "a" * 200, "a" * 201]
    names = {manifest(CLUSTER, pool, seat)["metadata"]["name"] for seat in seats for pool in "ab"}
    assert len(names) == 2 * len(seats)
    assert all(re.fullmatch("[a-z][a-z0-9-]{0,61}[a-z0-9]", name) for name in names)
