"""A real one-node Kubernetes, wholly inside namespaces of its own.

It has no cgroups, so it enforces no limit on memory or CPU.
"""

import json
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from tests.support.cluster import image
from tests.support.sandbox import wait_for

PROGRAMS = Path(__file__).parents[3] / ".cluster"
KUBECTL = PROGRAMS / "conda/bin/kubectl"
# All that docs/kubernetes.md says an owner needs.
RIGHTS = [
    {"apiGroups": [""], "resources": ["pods"], "verbs": ["create", "delete", "get", "list"]},
    {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"]},
    {"apiGroups": [""], "resources": ["events"], "verbs": ["list"]},
]


class Cluster:
    def __init__(self):
        if not (PROGRAMS / "installed").exists():
            pytest.skip("Kubernetes is not installed; scripts/setup-cluster installs it")
        trial = subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True)
        if trial.returncode:
            pytest.skip(f"namespaces can't be made here: {trial.stderr.decode().strip()}")
        self.folder = Path(tempfile.mkdtemp(prefix="cluster-", dir="/tmp"))
        image.write(self.folder / "image.tar", PROGRAMS / "debian/bin/busybox")
        self._node = subprocess.Popen(
            [Path(__file__).with_name("node.sh"), PROGRAMS, self.folder],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._node.stdout.readline() == b"ready\n", f"the logs are in {self.folder}"
        self.enter = ["nsenter", "--net", f"--target={self._node.pid}"]

    def command(self, user):
        """The words that run kubectl as `admin` or as `owner`."""
        config, cache = self.folder / f"{user}.kubeconfig", self.folder / "cache"
        return [*self.enter, str(KUBECTL), f"--kubeconfig={config}", f"--cache-dir={cache}"]

    def program(self, name):
        """One of the cluster's own processes."""
        below = psutil.Process(self._node.pid).children(recursive=True)
        return next(process for process in below if process.name() == name)

    def close(self):
        self._node.communicate()
        shutil.rmtree(self.folder)


class Namespace:
    """A fresh namespace, in which the kubectl on a sandbox's PATH has just these `rights`."""

    def __init__(self, cluster, box, rights=RIGHTS):
        self.cluster, self.name = cluster, f"test-{uuid4().hex[:8]}"
        self.kubectl("create", "namespace", self.name)
        self.make("Role", "team", "rbac.authorization.k8s.io/v1", rules=rights)
        self.kubectl("create", "rolebinding", "team", "--role=team", "--user=owner")
        wait_for(lambda: self.kubectl("get", "serviceaccounts", "-o", "name"))
        box.program("kubectl", f'#!/bin/sh\nexec {shlex.join(cluster.command("owner"))} "$@"\n')

    def host(self, **settings):
        """An entry of the team file's `hosts`."""
        where = {"context": "lab", "namespace": self.name, "image": image.IMAGE}
        return {"kubernetes": where | settings}

    def kubectl(self, *words, stdin=None):
        """As the cluster's administrator."""
        command = [*self.cluster.command("admin"), f"--namespace={self.name}", *words]
        return subprocess.check_output(command, input=stdin, text=True)

    def make(self, kind, name, version="v1", **fields):
        manifest = {"apiVersion": version, "kind": kind, "metadata": {"name": name}} | fields
        self.kubectl("create", "-f", "-", stdin=json.dumps(manifest))

    def pods(self):
        return json.loads(self.kubectl("get", "pods", "-o", "json"))["items"]

    def pod_of(self, seat):
        """The name of the seat's pod."""
        accounts = (pod["metadata"] for pod in self.pods())
        (name,) = (
            it["name"] for it in accounts if it.get("annotations", {}).get("team.seat") == seat
        )
        return name

    def run(self, seat, script):
        """The output of a shell script in the seat's pod."""
        return self.kubectl("exec", self.pod_of(seat), "--", "sh", "-c", script)

    def close(self):
        self.kubectl("delete", "rolebinding", "team")  # or a watch would make its pods again
        self.kubectl("delete", "pods", "--all", "--now")


def mounting(*mounts):
    """The `pod` setting that mounts each volume, given with its path in the container."""
    named = {f"volume-{number}": each for number, each in enumerate(mounts)}
    paths = [{"name": name, "mountPath": str(path)} for name, (_, path) in named.items()]
    return {
        "volumes": [{"name": name, **volume} for name, (volume, _) in named.items()],
        "containers": [{"name": "seat", "volumeMounts": paths}],
    }


def from_node(path):
    """A volume that shows a file or a folder of this machine."""
    return {"hostPath": {"path": str(path)}}
